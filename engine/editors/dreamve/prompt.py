"""The sentences that the model is given for a step, or why it cannot be asked."""

from typing import TYPE_CHECKING

from engine.errors import Beyond
from engine.language.steps import Kind, Step
from engine.language.wording import UNNAMED, sentence
from engine.perception import things

if TYPE_CHECKING:
    from engine.diffusion.checkpoint import Card

ABILITIES = {
    Kind.RECOLOUR: "recolour an object",
    Kind.MASK: "mask it",
    Kind.REMOVE: "remove it",
    Kind.BACKGROUND: "put it on a plain background",
}
DECLINED = frozenset(Kind) - set(ABILITIES)


def prompts_for(step: Step, card: "Card", editor: str) -> list[str]:
    """The step in the wording that the model knows best: with the object's name if it knows that, and without."""
    kinds = [kind for kind in ABILITIES if kind in card.kinds]
    if step.kind not in kinds or (step.kind == Kind.BACKGROUND and not step.colour):
        abilities = ", ".join(ABILITIES[kind] for kind in kinds) or "nothing yet"
        raise Beyond(f"“{step.clause}” is beyond the {editor} editor, which can: {abilities}. Try the auto editor.")
    colour = step.colour.name if step.colour else "red"
    if colour not in card.colours and step.kind != Kind.REMOVE:
        raise Beyond(f"The {editor} editor has not learned {colour}. It knows {', '.join(card.colours)}.")
    meanings = things.meanings(step.subject.noun) if step.subject else []
    names = [name for name in meanings if name in card.names and name != UNNAMED][:1]
    names += [UNNAMED] if UNNAMED in card.names else []
    if not names:
        lacked = things.with_article(step.subject.noun) if step.subject else "an object without its name"
        raise Beyond(f"The {editor} editor has not learned to find {lacked}. Try the auto editor.")
    return [sentence(step.kind, name, False, colour) for name in names]
