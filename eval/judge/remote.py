"""A judge behind an OpenAI-compatible endpoint. The key stays in the environment, and out of every message."""

import base64
import io
import math
import os
import re
import threading
import time
from collections.abc import Sequence
from functools import cache
from typing import Any

from PIL import Image

from engine.errors import ModelUnavailable, UserError
from engine.media import Frame
from engine.settings import Endpoint

LONGEST_SIDE = 768
REST_SECONDS = 60  # after an endpoint has failed, so that a long run does not wait for it at every pair
_ADVICE = {
    401: "Check the key in ${key}.",
    403: "Check the key in ${key}.",
    404: "Check `url` and `model` under [judge].",
    400: "Check that the model reads pictures. If it gives no log-probabilities, set `logprobs = false` under [judge].",
    429: "Check the account's quota, or lower `requests_per_minute` under [judge].",
}


class Unanswered(UserError):
    """The endpoint works, but this reply is neither yes nor no."""


class RemoteJudge:
    def __init__(self, endpoint: Endpoint) -> None:
        try:
            import openai
        except ImportError:
            raise ModelUnavailable("A remote judge needs its client: pip install 'dreamve-studio[judge]'") from None
        self._endpoint = endpoint
        self._lock = threading.Lock()
        self._next_turn = 0.0
        self._failure, self._failed_at = "", -math.inf
        key = os.environ.get(endpoint.key_variable, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ModelUnavailable(f"${endpoint.key_variable} holds characters that a key cannot have.")
        self._client = openai.OpenAI(
            base_url=endpoint.url,
            api_key=key or "none",  # with none at all, the client would send $OPENAI_API_KEY to this server
            default_headers={"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit},  # type: ignore[dict-item]
            timeout=endpoint.timeout,
            max_retries=endpoint.retries,  # the client backs off, and heeds Retry-After
            # The hook sees retries too. A redirect would take the pictures to a server that the user did not name.
            http_client=openai.DefaultHttpxClient(event_hooks={"request": [self._wait_turn]}, follow_redirects=False),
        )

    def _wait_turn(self, request: object) -> None:
        with self._lock:
            time.sleep(max(self._next_turn - time.monotonic(), 0))
            self._next_turn = time.monotonic() + 60 / self._endpoint.requests_per_minute

    def chance_of_yes(self, pictures: Sequence[Frame], question: str) -> float:
        content = [{"type": "image_url", "image_url": {"url": _data_url(frame)}} for frame in pictures]
        reply = self._send([*content, {"type": "text", "text": question}])
        try:
            return _chance_in(reply.choices[0])
        except (AttributeError, LookupError, TypeError):
            raise self._unavailable("did not reply as an OpenAI-compatible endpoint does. Check `url`.") from None

    def _send(self, content: Any) -> Any:
        import openai

        if time.monotonic() - self._failed_at < REST_SECONDS:
            raise ModelUnavailable(self._failure)
        endpoint = self._endpoint
        options: dict[str, Any] = {"logprobs": True, "top_logprobs": 5} if endpoint.logprobs else {}
        # The server's own words are dropped, with the exception that holds them: some quote the key.
        try:
            return self._client.chat.completions.create(
                model=endpoint.model, messages=[{"role": "user", "content": content}], **options
            )
        except openai.APITimeoutError:
            problem = f"did not reply within {endpoint.timeout:g} s. Raise `timeout` under [judge]."
        except openai.APIStatusError as error:
            advice = _ADVICE.get(error.status_code, "").format(key=endpoint.key_variable)
            problem = f"replied with status {error.status_code}. {advice}".strip()
            if error.status_code == 400:  # it may concern these pictures alone
                raise Unanswered(f"The judge at {endpoint.url} {problem}") from None
        except (openai.APIError, ValueError):
            problem = "could not be reached, or its reply could not be read."
        raise self._unavailable(problem)

    def _unavailable(self, problem: str) -> ModelUnavailable:
        self._failure, self._failed_at = f"The judge at {self._endpoint.url} {problem}", time.monotonic()
        return ModelUnavailable(self._failure)


@cache
def remote_judge(endpoint: Endpoint) -> RemoteJudge:
    """One for each endpoint, so that all of a process's requests share its rate limit."""
    return RemoteJudge(endpoint)


def _data_url(frame: Frame) -> str:
    picture, file = Image.fromarray(frame), io.BytesIO()
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    picture.save(file, "JPEG", quality=95, subsampling=0)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def _answer(text: str) -> str:
    """ "yes" or "no" if the text opens with that word, and otherwise nothing."""
    found = re.match(r"\W*(yes|no)\b", text.lower())
    return found[1] if found else ""


def _chance_in(choice: Any) -> float:
    """From the probabilities of the answer's token. Without those, a plain yes is 1 and a no is 0."""
    said = _answer((choice.message.content or "").rpartition("</think>")[2])
    if not said:
        raise Unanswered("The judge answered neither yes nor no.")
    tokens = (choice.logprobs and choice.logprobs.content) or []
    thought = max((place + 1 for place, token in enumerate(tokens) if "</think>" in token.token), default=0)
    weights = {"yes": 0.0, "no": 0.0, "": 0.0}
    for rival in next((token.top_logprobs for token in tokens[thought:] if _answer(token.token)), None) or []:
        weights[_answer(rival.token)] += math.exp(min(rival.logprob, 0))
    total = weights["yes"] + weights["no"]
    return weights["yes"] / total if total > 0 else float(said == "yes")
