"""Captions for the metrics that read them, where none were given."""

from engine.models import optional
from eval.metrics.sample import Sample
from eval.metrics.score import Undefined


class Captions:
    """Each is derived when first needed, from the source and the instruction alone: no result can sway it."""

    def __init__(self, source: Sample, instruction: str, source_caption: str, target_caption: str) -> None:
        self._sample, self._instruction = source, instruction
        self.known_source, self.known_target = source_caption, target_caption

    def check(self) -> None:
        """Before any model is loaded for them."""
        if not (self.known_target or self._instruction):
            raise Undefined("needs a target caption or an instruction")

    def source(self) -> str:
        if not self.known_source:
            optional.require("captioner")
            from engine.perception.captioner import ask

            frames = self._sample.frames
            words = ask([frames[len(frames) // 2]], "Describe this image in one short sentence.", "A photo of", 28, ".")
            self.known_source = f"a photo of {words.partition('.')[0]}"
        return self.known_source

    def target(self) -> str:
        if not self.known_target:
            self.known_target = f"{self.source()}, {self._instruction}"
        return self.known_target
