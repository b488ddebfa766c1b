"""Fetches an issue with its comments through GitHub's REST API. It only ever reads."""

import json
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import requests

from perfrepro.environments.pastes import LIMIT_MB
from perfrepro.errors import InputError
from perfrepro.model.progress import ONGOING
from perfrepro.reading.issue import MOST_COMMENTS

_ISSUE = re.compile(
    r"(?P<api>(?:/api/v3)?/repos)?/(?P<repository>[\w.-]+/[\w.-]+)/(?:issues|pull)/(?P<number>\d+)/?"
)
_HEADERS = {
    "Accept": "application/vnd.github+json",
    "X-GitHub-Api-Version": "2022-11-28",
    "User-Agent": "perfrepro",
}
_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN")
_ENTERPRISE_TOKENS = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_LONGEST_WAIT = 61  # seconds; GitHub asks for a minute where it names no time
_TRIES = 3
_MOST_PAGES = 100


@dataclass(frozen=True)
class Tokens:
    """As `gh` reads them: that of github.com goes to no other server."""

    public: str | None = field(default=None, repr=False)
    enterprise: str | None = field(default=None, repr=False)


def take_tokens() -> Tokens:
    """Out of this process's variables, so that no child inherits one."""
    groups = ([os.environ.pop(n, "").strip() for n in g] for g in (_TOKENS, _ENTERPRISE_TOKENS))
    return Tokens(*(next(filter(None, values), None) for values in groups))


def is_address(text: str) -> bool:
    return bool(re.match(r"https?://|(www\.)?github\.com/", text, re.I))


def _located(address: str, tokens: Tokens) -> tuple[str, str | None]:
    """The issue's address in the API, and the token for that server."""
    parts = urlsplit(address if "://" in address else f"https://{address}")
    found = _ISSUE.fullmatch(parts.path)
    if not found or parts.username:
        raise InputError(
            "that is not the address of an issue, such as https://github.com/OWNER/REPO/issues/1"
        )
    issue = f"{found['repository']}/issues/{found['number']}"
    if parts.hostname in ("github.com", "www.github.com", "api.github.com"):
        root = os.environ.get("GITHUB_API_URL") or "https://api.github.com"
        return f"{root.rstrip('/')}/repos/{issue}", tokens.public
    api = found["api"] or "/api/v3/repos"
    is_safe = parts.scheme == "https" and parts.netloc == os.environ.get("GH_HOST")
    return f"{parts.scheme}://{parts.netloc}{api}/{issue}", tokens.enterprise if is_safe else None


def _wait(response: requests.Response, message: str) -> float | None:
    """The seconds that a rate limit asks for."""
    if response.status_code not in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
        return None
    after, reset = (response.headers.get(n, "") for n in ("retry-after", "x-ratelimit-reset"))
    if after.isdigit():
        return int(after)
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdigit():
        return max(int(reset) - time.time(), 0) + 1
    is_limit = response.status_code == HTTPStatus.TOO_MANY_REQUESTS or "rate limit" in message
    return 60 if is_limit else None


class _Client:
    def __init__(self, token: str | None, say: Callable[[str], None]) -> None:
        self._token, self._say = token, say
        self._left = LIMIT_MB * 1_000_000

    def _signed(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _read(self, url: str) -> tuple[requests.Response, Any]:
        body = b""
        try:
            with requests.get(
                url, headers=_HEADERS, auth=self._signed, timeout=30, stream=True
            ) as response:
                for chunk in response.iter_content(1 << 20):
                    body += chunk
                    if len(body) > self._left:
                        raise InputError(f"the issue and its comments are over {LIMIT_MB} MB")
        except (requests.RequestException, ValueError) as error:  # whose text may hold the token
            raise OSError(
                f"{urlsplit(url).hostname} cannot be reached ({type(error).__name__}); "
                "save the issue elsewhere, and give the file"
            ) from None
        self._left -= len(body)
        try:
            return response, json.loads(body)
        except (ValueError, RecursionError):
            return response, None

    def _refusal(self, status: int, message: str) -> Exception:
        if status == HTTPStatus.UNAUTHORIZED:
            return InputError(
                "GitHub refused the token; renew GITHUB_TOKEN or GH_TOKEN, or unset it"
            )
        if status == HTTPStatus.NOT_FOUND:
            hint = (
                "the token may lack access" if self._token else "a private one needs GITHUB_TOKEN"
            )
            return InputError(f"GitHub has no such issue; {hint}")
        if status == HTTPStatus.GONE:
            return InputError("that issue was deleted, or its repository has turned issues off")
        return OSError(f"GitHub answered with HTTP {status}: {message[:200] or 'no message'}")

    def get(self, url: str, kind: type) -> tuple[Any, str | None]:
        """The answer, and the address of its next page."""
        for tries_left in reversed(range(_TRIES)):
            response, data = self._read(url)
            if response.ok:
                break
            message = str(data.get("message", "")) if isinstance(data, dict) else ""
            wait = _wait(response, message)
            if wait is None:
                raise self._refusal(response.status_code, message)
            if wait > _LONGEST_WAIT or not tries_left:
                hint = ", or set GITHUB_TOKEN for a higher one" * (not self._token)
                raise OSError(
                    f"GitHub's rate limit is used up; try again in {wait / 60 + 0.5:.0f} min{hint}"
                )
            self._say(f"GitHub's rate limit asks to wait for {wait:.0f} s{ONGOING}")
            time.sleep(wait)
        if not isinstance(data, kind):
            raise OSError(f"{urlsplit(url).hostname} did not answer as GitHub's API does")
        following = response.links.get("next", {}).get("url")
        if following and urlsplit(following)[:2] != urlsplit(url)[:2]:
            raise OSError("the next page of comments lies on another server, and was not asked for")
        return data, following


def fetch(address: str, tokens: Tokens, say: Callable[[str], None]) -> str:
    """As JSON in the shape that `gh issue view` saves."""
    url, token = _located(address, tokens)
    client = _Client(token, say)
    issue = client.get(url, dict)[0]
    comments: list[Any] = []
    following = f"{url}/comments?per_page=100" if issue.get("comments") != 0 else None
    for _ in range(_MOST_PAGES):
        if following and len(comments) < MOST_COMMENTS:
            page, following = client.get(following, list)
            comments += [{"body": one.get("body")} for one in page if isinstance(one, dict)]
    if following:
        say(f"only the first {len(comments)} comments are read")
    saved = {
        "title": issue.get("title"),
        "body": issue.get("body") or "",
        "url": issue.get("html_url") or address,
        "createdAt": issue.get("created_at"),
        "comments": comments,
    }
    return json.dumps(saved, indent=1) + "\n"
