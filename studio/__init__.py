"""What people touch: the page, the command line and the Python call."""

import os

from studio.packages import claim_names

claim_names()

# Set before Gradio or the hub's client is imported: both report usage by default.
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
