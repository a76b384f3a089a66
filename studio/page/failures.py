"""How a failure reaches the page: as one line, with its kind."""

from typing import Literal, TypedDict

from fastapi.exceptions import RequestValidationError

from engine.errors import Cancelled, Refusal, UserError


class Expired(UserError):
    """The visit, and so its files, are gone."""


class Failure(TypedDict):
    kind: Literal["refusal", "mistake", "expired", "cancelled", "fault"]
    message: str


def explain(error: BaseException) -> Failure:
    message = " ".join(str(error).split())
    match error:
        case Refusal():
            return Failure(kind="refusal", message=message)
        case Expired():
            return Failure(kind="expired", message=message)
        case UserError():
            return Failure(kind="mistake", message=message)
        case Cancelled():
            return Failure(kind="cancelled", message="Cancelled.")
        case RequestValidationError():
            problem = error.errors()[0]
            return Failure(kind="mistake", message=f"{problem['loc'][-1]}: {problem['msg']}.")
    return Failure(kind="fault", message=f"Something went wrong ({type(error).__name__}). The studio’s log says more.")
