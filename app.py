"""Starts the studio. A Hugging Face Space runs this file, and gets a public demo."""

import os
import sys

from engine.errors import UserError
from studio.page.server import serve

if __name__ == "__main__":
    try:
        if os.environ.get("SPACE_ID"):
            serve("0.0.0.0", None, open_browser=False, public=True)
        else:
            serve("127.0.0.1", None, open_browser=True)
    except UserError as error:
        sys.exit(str(error))
