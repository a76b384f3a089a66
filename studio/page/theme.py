"""The one theme. The style sheets read its variables, so Gradio's components and ours match."""

import gradio as gr

# Gradio's name for each colour, with its light and dark values.
COLOURS = {
    "body_background_fill": ("#f7f7f9", "#111116"),
    "background_fill_primary": ("#ffffff", "#1b1b22"),
    "background_fill_secondary": ("#ebebf0", "#08080b"),
    "block_background_fill": ("#ffffff", "#1b1b22"),
    "border_color_primary": ("#dcdce4", "#30303b"),
    "body_text_color": ("#1a1a23", "#ededf3"),
    "body_text_color_subdued": ("#61616f", "#a0a0b0"),
    "color_accent_soft": ("#eeebff", "#272343"),
    "link_text_color": ("#5340d9", "#b0a5ff"),
    "button_primary_background_fill": ("#5b47e6", "#6c59f0"),
    "button_primary_background_fill_hover": ("#4b38cf", "#7b6af5"),
    "button_primary_text_color": ("#ffffff", "#ffffff"),
    "error_background_fill": ("#fdeeee", "#361c20"),
    "error_text_color": ("#a82330", "#ffabb0"),
}


def theme() -> gr.themes.Base:
    base = gr.themes.Base(
        primary_hue="violet",
        neutral_hue="zinc",
        font=["Studio Sans", "system-ui", "sans-serif"],  # from shell.css
        font_mono=["ui-monospace", "monospace"],
    )
    return base.set(
        **{name: light for name, (light, _) in COLOURS.items()},
        **{f"{name}_dark": dark for name, (_, dark) in COLOURS.items()},
    )
