"""Starts the studio. A Hugging Face Space runs this file, and gets a public demo."""

import os
import sys

from engine.collector import spare_start_and_exit
from engine.errors import UserError

if __name__ == "__main__":
    spare_start_and_exit()
    from studio.page.server import serve

    try:
        if os.environ.get("SPACE_ID"):
            serve("0.0.0.0", None, open_browser=False, public=True)
        else:
            serve("127.0.0.1", None, open_browser=True)
    except UserError as error:
        sys.exit(str(error))
