"""Everything under /studio/synthesize/."""

from fastapi import APIRouter

from engine.editors.dreamve.prompt import ABILITIES
from studio.page.jobs import Json
from studio.page.synthesize import datasets, exchange, generating, making, materials

router = APIRouter(prefix="/synthesize")
for part in (materials, making, generating, datasets, exchange):
    router.include_router(part.router)


@router.get("/choices")
def choices() -> Json:
    from synth.collage.pairs import KINDS
    from synth.exchange.layouts import LAYOUTS
    from synth.making.datasets import MOST_PAIRS

    return {
        "kinds": KINDS,
        "compactKinds": list(ABILITIES),
        "mostPairs": MOST_PAIRS,
        "layouts": [{"name": name, "stills": layout.stills, "clips": layout.clips} for name, layout in LAYOUTS.items()],
    }
