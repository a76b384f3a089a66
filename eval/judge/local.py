"""The captioner as the judge."""

from collections.abc import Sequence

from engine.media import Frame
from engine.models import optional
from engine.perception import captioner


class LocalJudge:
    def chance_of_yes(self, pictures: Sequence[Frame], question: str) -> float:
        optional.require("captioner")
        return float(captioner.chances(pictures, question, ["Yes", "No"])[0])
