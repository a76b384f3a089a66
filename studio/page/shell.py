"""The page around the tabs."""

from pathlib import Path

import gradio as gr

STATIC = Path(__file__).parent / "static"
ICON = STATIC / "icon.svg"
HEAD = "".join(
    f'<link rel="stylesheet" href="studio/static/{sheet}">' for sheet in ("shell.css", "viewer.css", "edit/tab.css")
)
DAY = 24 * 3600


def build_page() -> gr.Blocks:
    page = gr.Blocks(title="DreamVE Studio", analytics_enabled=False, fill_width=True, delete_cache=(DAY, DAY))
    with page, gr.Column(elem_id="studio"):
        view("header")
        view("edit/tab")
    return page.queue(api_open=False, max_size=64)


def view(name: str) -> gr.HTML:
    """The markup in static/NAME.html, brought to life by `mount(element)` in static/NAME.js."""
    return gr.HTML(
        (STATIC / f"{name}.html").read_text(encoding="utf-8"),
        js_on_load=f"import(new URL('studio/static/{name}.js', document.baseURI)).then((view) => view.mount(element));",
        apply_default_css=False,
    )
