"""Peak memory, for the benchmarks that report it."""

import resource
import sys


def peak_megabytes() -> float:
    """Of this process since it began. It never falls, and on Linux it begins at the size of the parent."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
