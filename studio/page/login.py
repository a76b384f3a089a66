"""Logging in and out, and telling the page who it is for."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from cachetools import TTLCache
from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel

from engine.errors import UserError
from studio.accounts import directory
from studio.accounts.directory import SESSION_SECONDS, plain_name
from studio.page.access import ForAnnotators, ForAnyone, ThisUser, cookie_name, session_of
from studio.page.failures import LoggedOut
from studio.page.jobs import Json
from studio.page.shell import tabs_of

MOST_GUESSES = 10  # at one name from one address, with less than the pause between them
PAUSE_SECONDS = 300

router = APIRouter(route_class=ForAnyone)
own = APIRouter(route_class=ForAnnotators)
_guesses: TTLCache[tuple[str, str], int] = TTLCache(100_000, PAUSE_SECONDS)
_hashing = ThreadPoolExecutor(1, "passwords")  # so that a flood of logins cannot hold up those at work


class WrongLogin(UserError):
    pass


class Login(BaseModel):
    name: str
    password: str


@router.post("/login", status_code=204)
async def log_in(request: Request, response: Response, login: Login) -> None:
    guesser = request.client.host if request.client else "", plain_name(login.name)
    if _guesses.get(guesser, 0) >= MOST_GUESSES:
        raise UserError(f"Too many wrong passwords. Try again in {PAUSE_SECONDS // 60} minutes.")
    _guesses[guesser] = _guesses.get(guesser, 0) + 1
    token = await asyncio.wrap_future(_hashing.submit(directory().log_in, login.name, login.password))
    if token is None:
        raise WrongLogin("That name or password is wrong.")
    _guesses.pop(guesser, None)
    response.set_cookie(cookie_name(), token, SESSION_SECONDS, httponly=True, secure=request.url.scheme == "https")


@router.post("/api/login", status_code=204)
async def log_in_client(
    request: Request, response: Response, username: Annotated[str, Form()] = "", password: Annotated[str, Form()] = ""
) -> None:
    """As `gradio_client` does it. It takes 401 for a wrong password, and shows no message of ours."""
    try:
        if request.app.state.door.asks_for_login():
            await log_in(request, response, Login(name=username, password=password))
    except WrongLogin:
        raise LoggedOut from None


@router.post("/logout", status_code=204)
def log_out(request: Request, response: Response) -> None:
    directory().log_out(session_of(request))
    response.delete_cookie(cookie_name())


@own.get("/me")
async def me(request: Request, user: ThisUser) -> Json:
    door = request.app.state.door
    return {
        "name": user.name,
        "isAdmin": user.is_admin,
        "isLoggedIn": door.asks_for_login(),
        "tabs": tabs_of(user, door.public),
    }
