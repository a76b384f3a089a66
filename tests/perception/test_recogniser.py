import weakref

from engine.models import loader
from engine.perception import recogniser
from engine.perception.look import Look
from tests.samples import CAT, pixels


def test_freeing_the_role_frees_a_model_that_has_been_used():
    look = Look(pixels(CAT))
    cat, bus = look.likeness(look.whole, ["cat", "bus"])
    assert cat > bus
    model = weakref.ref(loader.load_role("recogniser", recogniser._build)[0])
    loader.free_role("recogniser")
    assert model() is None
