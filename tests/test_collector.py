import gc
import sys
import weakref
from types import ModuleType

from engine.collector import spare_start_and_exit


class Loop:
    def __init__(self):
        self.itself = self


def test_what_an_import_made_is_aged_and_can_still_be_collected(monkeypatch):
    spare_start_and_exit()
    gc.collect()
    during = weakref.ref(Loop())
    monkeypatch.setitem(sys.modules, "just imported", ModuleType("just imported"))
    gc.collect(0)
    later = weakref.ref(Loop())
    gc.collect(1)
    assert during() is not None
    assert later() is None
    gc.collect()
    assert during() is None


def test_a_full_collection_right_after_an_import_frees_everything(monkeypatch):
    spare_start_and_exit()
    model = weakref.ref(Loop())
    monkeypatch.setitem(sys.modules, "just imported", ModuleType("just imported"))
    gc.collect()
    assert model() is None
