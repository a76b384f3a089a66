"""Giving freed memory back to the system."""

import ctypes
import platform


def trim_heap() -> None:
    """glibc keeps what each thread once used, so a server would stay as large as all their largest edits together."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
