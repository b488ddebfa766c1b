"""Asks an OpenAI-compatible server for one chat completion. Its answers are stored."""

import contextlib
import json
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests

from perfrepro.environments.cache import cache_folder
from perfrepro.errors import InputError
from perfrepro.files import write_whole
from perfrepro.model.privacy import scrub
from perfrepro.model.progress import ONGOING, Say
from perfrepro.model.secrets import without
from perfrepro.stored import digest

Message = dict[str, str]
_TIMEOUT = (10, 600)  # seconds to connect, and for the answer; a local model on a CPU is slow
_WAITS, _LONGEST_WAIT = (1, 4), 61  # seconds, before each further try
_MOST_BYTES = 2_000_000
_PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)


@dataclass(frozen=True)
class Server:
    url: str | None = None
    key: str | None = field(default=None, repr=False)


def take_server() -> Server:
    """The key is taken out of this process's variables, so that no child inherits it."""
    url, key = os.environ.get("OPENAI_BASE_URL", ""), os.environ.pop("OPENAI_API_KEY", "")
    return Server(url.strip().rstrip("/") or None, key.strip() or None)


@dataclass(frozen=True)
class Answer:
    text: str
    is_cut_off: bool


class _Passing(OSError):
    """A fault that another try may not meet."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class _Rejected(OSError):
    """The server does not take the request as it is."""


class Chat:
    def __init__(self, server: Server, model: str, say: Say) -> None:
        if not server.url or urlsplit(server.url).scheme not in ("http", "https"):
            raise InputError(
                "--model needs OPENAI_BASE_URL, such as http://localhost:8080/v1 or "
                "https://api.openai.com/v1; the issue is sent there"
            )
        self._server, self.model, self._say = server, model, say
        self.folder: Path = cache_folder() / "answers" / digest(server.url, model)

    def _signed(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._server.key:
            request.headers["Authorization"] = f"Bearer {self._server.key}"
        return request

    def _quoted(self, text: object) -> str:
        return " ".join(scrub(without(str(text), [self._server.key or ""])).split())[:300]

    def _refusal(self, response: requests.Response, data: Any) -> Exception:
        error = data.get("error", data) if isinstance(data, dict) else data
        error = error if isinstance(error, dict) else {"message": error or response.reason}
        status, said = response.status_code, self._quoted(error.get("message") or error)
        message = f"the model's server answered with HTTP {status}: {said}"
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return InputError(
                f"the model's server refused the key (HTTP {status}); check OPENAI_API_KEY"
            )
        if status == HTTPStatus.NOT_FOUND or response.is_redirect:
            return InputError(
                f"{message}; check the model's name, and OPENAI_BASE_URL with its /v1"
            )
        if "insufficient_quota" in (error.get("code"), error.get("type")):
            return OSError(f"the key's quota is used up; {message}")
        if status in (
            HTTPStatus.BAD_REQUEST,
            HTTPStatus.UNPROCESSABLE_ENTITY,
            HTTPStatus.NOT_IMPLEMENTED,
        ):
            return _Rejected(message)
        if status in _PASSING or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            after = response.headers.get("retry-after", "")
            is_schemas = "response_format" in said or "schema" in said.lower()
            return (
                _Rejected(message)
                if is_schemas
                else _Passing(message, int(after) if after.isdigit() else None)
            )
        return OSError(message)

    def _post(self, body: dict[str, Any]) -> Any:
        address, content = f"{self._server.url}/chat/completions", b""
        try:
            with requests.post(
                address,
                json=body,
                auth=self._signed,
                timeout=_TIMEOUT,
                stream=True,
                allow_redirects=False,
            ) as response:
                for chunk in response.iter_content(1 << 16):
                    if len(content := content + chunk) > _MOST_BYTES:
                        raise InputError("the model's answer is over 2 MB")
        except requests.Timeout:
            raise _Passing("the model's server did not answer in time") from None
        except (requests.RequestException, ValueError) as error:  # whose text may hold the key
            raise _Passing(
                f"the model's server cannot be reached ({type(error).__name__})"
            ) from None
        data = None
        with contextlib.suppress(ValueError, RecursionError):
            data = json.loads(content)
        if response.status_code != HTTPStatus.OK:
            raise self._refusal(response, data)
        return data

    def _patiently(self, body: dict[str, Any]) -> Any:
        for usual in _WAITS:
            try:
                return self._post(body)
            except _Passing as error:
                wait = usual if error.wait is None else error.wait
                if wait > _LONGEST_WAIT:
                    raise OSError(f"{error}; it asks to wait for {wait:.0f} s") from None
                self._say(f"{error}; trying again in {wait:.0f} s{ONGOING}")
                time.sleep(wait)
        return self._post(body)

    def _completion(self, messages: Sequence[Message], schema: dict[str, Any]) -> Any:
        """A server without schemas is asked for JSON, and then for anything."""
        body = {"model": self.model, "messages": messages}
        with_schema = {"type": "json_schema", "json_schema": {"name": "reading", "schema": schema}}
        for form in (with_schema, {"type": "json_object"}):
            with contextlib.suppress(_Rejected):
                return self._patiently(body | {"response_format": form})
        return self._patiently(body)

    def _answer(self, data: Any) -> Answer:
        try:
            first = data["choices"][0]
            message, ending = dict(first["message"]), first.get("finish_reason")
        except (LookupError, TypeError, ValueError):
            raise OSError("the model's server did not answer with a chat completion") from None
        if message.get("refusal") or ending == "content_filter":
            why = self._quoted(message.get("refusal") or "its content filter stopped the answer")
            raise OSError(f"{self.model} refused to read the issue: {why}")
        text = message.get("content")
        return Answer(
            without(text, [self._server.key or ""]) if isinstance(text, str) else "",
            ending == "length",
        )

    def ask(self, messages: Sequence[Message], schema: dict[str, Any]) -> Answer:
        file = self.folder / f"{digest(messages)}.json"
        with contextlib.suppress(OSError, ValueError, TypeError):
            return Answer(**json.loads(file.read_bytes()))
        self._say(f"asking {self.model}{ONGOING}")
        answer = self._answer(self._completion(messages, schema))
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # an issue may be private
        write_whole(file, json.dumps(vars(answer)))
        return answer
