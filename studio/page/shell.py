"""The page around the tabs."""

from pathlib import Path

import gradio as gr

from studio.accounts import User
from studio.page.api import endpoint

STATIC = Path(__file__).parent / "static"
ICON = STATIC / "icon.svg"

# In the order of the tab bar. Each is a folder of static/, with tab.html, tab.css and tab.js.
TABS = [
    "edit",
    "animate",
    "synthesize",
    "review",
    "train",
    "compare",
]
PUBLIC_TABS = ["edit"]
ANNOTATOR_TABS = ["review"]
SHARED_SHEETS = ["shell.css", "controls.css", "cards.css", "viewer.css", "bench.css", "background.css"]


def head(public: bool) -> str:
    sheets = SHARED_SHEETS + [f"{name}/tab.css" for name in (PUBLIC_TABS if public else TABS)]
    return "".join(f'<link rel="stylesheet" href="studio/static/{sheet}">' for sheet in sheets)


def build_page() -> gr.Blocks:
    page = gr.Blocks(title="DreamVE Studio", analytics_enabled=False, fill_width=True)
    with page, gr.Column(elem_id="studio"):
        gr.HTML(
            (STATIC / "shell.html").read_text(encoding="utf-8"),
            js_on_load="import(new URL('studio/static/shell.js', document.baseURI))"
            ".then((shell) => shell.mount(element));",
            apply_default_css=False,
        )
    with page:
        endpoint.declare()
    return page.queue(api_open=False, max_size=64)


def tabs_of(user: User, public: bool) -> list[str]:
    return PUBLIC_TABS if public else TABS if user.is_admin else ANNOTATOR_TABS
