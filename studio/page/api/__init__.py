"""The Gradio API. Gradio describes it, and these routes answer its client in the place of Gradio's own.

Those would fetch any URL that a caller names, keep everyone's files in one cache, and queue apart from the page.
"""
