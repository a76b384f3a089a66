"""Work that outlives the page that asked for it, and can be resumed after the studio stops."""

from studio.page.background.runner import BACKGROUND
from studio.page.background.tasks import Run, Task

__all__ = ["BACKGROUND", "Run", "Task"]
