"""Starting and stopping the studio."""

import ipaddress
import logging
import os
import signal
import threading
import time
import webbrowser
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from starlette.middleware import Middleware
from starlette.routing import Mount

from engine.errors import UserError
from engine.media.faults import MAX_FILE_BYTES
from studio.accounts import directory
from studio.page import shell
from studio.page.backend import build_backend
from studio.page.background import BACKGROUND
from studio.page.gate import Gate
from studio.page.heap import trim_heap
from studio.page.jobs import MODELS
from studio.page.theme import theme
from studio.page.visits import Visits

TRIM_SECONDS = 60

log = logging.getLogger(__name__)


def serve(host: str, port: int | None, open_browser: bool, public: bool = False) -> None:
    """Run until interrupted. A `public` demo has no login, only edits, and downloads nothing."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    warming = threading.Thread(target=_warm_up, name="warm-up", daemon=True)
    with suppress(KeyboardInterrupt), running(host, port, public) as url:
        print(f"DreamVE Studio is at {url} (Ctrl-C stops it)", flush=True)
        warming.start()
        if open_browser:
            webbrowser.open(url)
        while True:
            time.sleep(TRIM_SECONDS)
            trim_heap()
    # Python's shutdown ends threads where they stand, which inside torch aborts. All is saved and tidy by now.
    if warming.is_alive() or MODELS.is_busy():
        os._exit(0)


@contextmanager
def running(host: str, port: int | None, public: bool = False) -> Iterator[str]:
    """The studio's address, for as long as the block lasts."""
    has_users = not public and directory().has_users()
    if not (public or has_users or _is_loopback(host)):
        raise UserError(
            f"The studio will not listen on {host or 'every address'} without logins. Add a user with "
            "`dreamve users add NAME --admin`, or start a demo that only edits with --public."
        )
    host = f"[{host}]" if ":" in host else host
    with closing(Visits()) as visits:
        # Removing the last user must not throw open a studio that others can reach.
        page, backend = shell.build_page(), build_backend(visits, public, locked=has_users)
        try:
            _, url, _ = page.launch(
                server_name=host,
                server_port=port,
                app_kwargs={
                    "routes": [Mount("/studio", backend)],
                    "middleware": [Middleware(Gate, backend.state.door, host)],
                },
                theme=theme(),
                head=shell.head(public),
                favicon_path=shell.ICON,
                footer_links=[],
                max_file_size=MAX_FILE_BYTES,  # which a client of the API checks before it uploads
                prevent_thread_lock=True,
                quiet=True,
                share=False,
                ssr_mode=False,
                mcp_server=False,
                run_history=False,
                enable_monitoring=False,
            )
        except OSError as error:
            taken = f"Port {port} is in use or not allowed" if port else "No port from 7860 on is free"
            raise UserError(f"{taken}. Choose another with --port.") from error
        try:
            yield url
        finally:
            visits.end_all()  # a running job would hold its connection, and so the server, open
            BACKGROUND.stop()
            page.close(verbose=False)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _warm_up() -> None:
    try:
        from engine.editors.warmup import warm_up

        warm_up()
    except Exception:
        log.exception("The models could not be loaded ahead of the first edit")
