import pytest

from engine.media import write
from synth.store import Score, Store, Verdict
from tests.store.drawn import drawn


@pytest.fixture
def reviewed():
    """Makes a dataset of an accepted and corrected pair, a rejected one and a pending one, for each length given."""

    def make(*lengths):
        dataset = Store().create("reviewed")
        for frames in lengths:
            texts = ['=1+1, "quoted"; 猫', " two\r\nlines ", None]
            ids = [dataset.add(drawn(index, frames, instruction=text)) for index, text in enumerate(texts)]
            scores = [Score(metric="clip_t", model="B/32", value=1 / 3), Score(metric="ms_ssim", value=0.9)]
            log = [Verdict(annotator="ann", decision="reject"), Verdict(annotator="ann", decision="withdraw")]
            log.append(Verdict(annotator="Zoë", decision="accept", instruction="better, é", seconds=1.5))
            dataset.annotate(ids[0], scores, log)
            dataset.annotate(ids[1], [], [Verdict(annotator="judge", decision="reject", reason="no", automatic=True)])
        return dataset

    return make


@pytest.fixture
def folder(tmp_path):
    """With s0.png, t0.png and so on to 2, as another tool would leave them."""
    folder = tmp_path / "theirs"
    for index in range(3):
        write(drawn(index).source, folder / f"s{index}.png")
        write(drawn(index).target, folder / f"t{index}.png")
    return folder
