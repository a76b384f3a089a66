"""How a failure reaches the page: as one line, with its kind."""

from typing import Literal, TypedDict

from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from engine.errors import Cancelled, Refusal, UserError, for_page

STATUSES = {"logged-out": 401, "forbidden": 403, "fault": 500}


class Expired(UserError):
    """The visit, and so its files, are gone."""


class Forbidden(UserError):
    """Not for whoever asks."""


class LoggedOut(UserError):
    def __init__(self) -> None:
        super().__init__("You are logged out. Log in to go on.")


class Failure(TypedDict):
    kind: Literal["refusal", "mistake", "expired", "forbidden", "logged-out", "cancelled", "fault"]
    message: str


def explain(error: BaseException) -> Failure:
    message = " ".join(for_page(error).split())
    match error:
        case Refusal():
            return Failure(kind="refusal", message=message)
        case Expired():
            return Failure(kind="expired", message=message)
        case Forbidden():
            return Failure(kind="forbidden", message=message)
        case LoggedOut():
            return Failure(kind="logged-out", message=message)
        case UserError():
            return Failure(kind="mistake", message=message)
        case Cancelled():
            return Failure(kind="cancelled", message="Cancelled.")
        case RequestValidationError():
            problem = error.errors()[0]
            if isinstance(cause := problem.get("ctx", {}).get("error"), UserError):
                return explain(cause)
            return Failure(kind="mistake", message=f"{problem['loc'][-1]}: {problem['msg']}.")
    return Failure(kind="fault", message=f"Something went wrong ({type(error).__name__}). The studio’s log says more.")


def answer(error: BaseException) -> JSONResponse:
    failure = explain(error)
    return JSONResponse({"failure": failure}, STATUSES.get(failure["kind"], 400))
