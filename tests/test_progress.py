import pytest

from engine.errors import Cancelled
from engine.progress import Progress


def test_a_muted_part_shows_nothing_and_hears_a_cancel():
    updates = []
    whole = Progress(updates.append)
    part = whole.muted()
    part.report("Scoring")
    whole.cancel()
    with pytest.raises(Cancelled):
        part.check()
    assert not updates
