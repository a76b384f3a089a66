"""The studio in the browser: a Gradio shell, with routes and scripts of its own for the pictures."""
