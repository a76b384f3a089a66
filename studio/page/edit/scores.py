"""The scores of an edit. MS-SSIM comes with each result, and the rest when the page asks for them."""

from dataclasses import asdict

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from engine.errors import UserError
from engine.models import hub
from engine.progress import Progress
from eval.metrics.table import METRICS, roles_of
from eval.scoring import Score, score_results
from studio.page.edit.scorer import Scorer
from studio.page.jobs import DOWNLOADS, Json, Lane
from studio.page.media_routes import ThisVisit

SHOWN = ("clip_t", "clip_dir", "siglip_dir", "clip_i", "dino", "flicker")
SCORING = Lane("scoring", workers=1)

router = APIRouter()
_scorer = Scorer()


class ScoreOrder(BaseModel):
    source: str
    result: str
    instruction: str


@router.get("/visits/{token}/ms-ssim")
def similarity(visit: ThisVisit, source: str, result: str) -> Json:
    scored = score_results(visit.item(source).load(), [visit.item(result).load()], metrics=["ms_ssim"])
    return asdict(scored.scores[0]["ms_ssim"])


@router.post("/visits/{token}/scores")
def scores(request: Request, visit: ThisVisit, order: ScoreOrder) -> StreamingResponse:
    """Downloads nothing: a metric whose models are not here says so."""

    def work(progress: Progress) -> Json:
        source, result = visit.item(order.source).load(), visit.item(order.result).load()
        assert source.origin and result.origin
        keys, absent = [key for key in SHOWN if key != "flicker" or not result.is_still], _absent_roles()
        ready = [key for key in keys if not set(roles_of(key)) & set(absent)]
        scored = _scorer.score(source.origin, result.origin, order.instruction, ready)
        found, lacking = scored["scores"][0], asdict(Score(None, "not downloaded"))
        return {
            "scores": [{"label": METRICS[k].label, "about": METRICS[k].about, **found.get(k, lacking)} for k in keys],
            "caption": scored["target_caption"],
            "downloads": [] if request.app.state.public else list(map(hub.model_name, absent)),
        }

    return visit.start(SCORING, work)


@router.post("/visits/{token}/scores/download")
def download(request: Request, visit: ThisVisit) -> StreamingResponse:
    if request.app.state.public:
        raise UserError("This demo does not download models.")

    def work(progress: Progress) -> Json:
        if failures := hub.fetch_all(_absent_roles(), progress):
            raise failures[0]
        return {}

    return visit.start(DOWNLOADS, work)


def _absent_roles() -> list[str]:
    return [role for role in dict.fromkeys(role for key in SHOWN for role in roles_of(key)) if not hub.is_here(role)]
