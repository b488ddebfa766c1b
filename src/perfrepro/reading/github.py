"""Fetches an issue with its comments through GitHub's REST API. It only ever reads."""

import json
import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote, urlencode, urljoin, urlsplit

import requests

from perfrepro.environments.pastes import LIMIT_MB
from perfrepro.errors import InputError
from perfrepro.inputs.text import decoded
from perfrepro.model.privacy import scrub
from perfrepro.model.progress import ONGOING, Say
from perfrepro.reading.issue import LINK, MOST_COMMENTS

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
_MOST_PAGES, _MOST_LINKS = 100, 6
_GIST = re.compile(r"/(?:[\w-]+/)?([0-9a-f]{7,40})(?:/raw/.*|/)?")
_ATTACHED = re.compile(r"/(?:user-attachments|[\w.-]+/[\w.-]+)/files/\d+/([^/]+)")
_FILE_SERVER = re.compile(r"https://[a-z0-9-]+\.githubusercontent\.com/")
_READABLE = (".py", ".ipynb", ".txt", ".md", ".log")
_PUBLIC = ("github.com", "www.github.com", "api.github.com")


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


class RateLimited(OSError):
    """GitHub asks not to be asked again for a while."""


def _located(address: str, tokens: Tokens) -> tuple[str, str | None]:
    """The issue's address in the API, and the token for that server."""
    parts = urlsplit(address if "://" in address else f"https://{address}")
    found = _ISSUE.fullmatch(parts.path)
    if not found or parts.username:
        raise InputError(
            "that is not the address of an issue, such as https://github.com/OWNER/REPO/issues/1"
        )
    issue = f"{found['repository']}/issues/{found['number']}"
    if parts.hostname in _PUBLIC:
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
    def __init__(self, token: str | None, say: Say, subject: str = "issue") -> None:
        self._token, self._say, self._subject = token, say, subject
        self._left = LIMIT_MB * 1_000_000

    def _signed(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _bytes(self, url: str, of_api: bool) -> tuple[requests.Response, bytes]:
        """Only the API gets the token, and leads where it likes."""
        body, signed = b"", self._signed if of_api else lambda request: request
        try:
            with requests.get(
                url, headers=_HEADERS, auth=signed, timeout=30, stream=True, allow_redirects=of_api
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
        return response, body

    def attached(self, url: str) -> str:
        """GitHub sends a file from a server of its own."""
        home = urlsplit(url)[:2]
        for _ in range(_TRIES):
            response, body = self._bytes(url, of_api=False)
            if not response.is_redirect:
                response.raise_for_status()
                return decoded(body, "the attachment")
            url = urljoin(url, response.headers["location"])
            if urlsplit(url)[:2] != home and not _FILE_SERVER.match(url):
                break
        raise OSError("it leads to another server")

    def _read(self, url: str) -> tuple[requests.Response, Any]:
        response, body = self._bytes(url, of_api=True)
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
            return InputError(f"GitHub has no such {self._subject}; {hint}")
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
                raise RateLimited(
                    f"GitHub's rate limit is used up; try again in {wait / 60 + 0.5:.0f} min{hint}"
                )
            self._say(f"GitHub's rate limit asks to wait for {wait:.0f} s{ONGOING}")
            time.sleep(wait)
        if not isinstance(data, kind):
            raise OSError(f"{urlsplit(url).hostname} did not answer as GitHub's API does")
        following = response.links.get("next", {}).get("url")
        if following and urlsplit(following)[:2] != urlsplit(url)[:2]:
            raise OSError("the next page lies on another server, and was not asked for")
        return data, following


def _files(link: str, address: str, api: str, client: _Client) -> dict[str, str]:
    """Of a gist or an attachment on the issue's own server. Any other link has none."""
    parts, home = urlsplit(link), urlsplit(address if "://" in address else f"https://{address}")
    site = ("https", "github.com") if home.hostname in _PUBLIC else home[:2]
    path = parts.path.removeprefix("/gist") if parts[:2] == site else parts.path
    if (path != parts.path or parts.netloc == f"gist.{site[1]}") and (
        gist := _GIST.fullmatch(path)
    ):
        files = client.get(f"{api.partition('/repos/')[0]}/gists/{gist[1]}", dict)[0]["files"]
        readable = {n: one for n, one in files.items() if n.lower().endswith(_READABLE)}
        if any(one["truncated"] for one in readable.values()):
            raise OSError("it has a file of over 1 MB")
        return {name: one["content"] for name, one in readable.items()}
    attached = _ATTACHED.fullmatch(parts.path)
    if parts[:2] == site and attached and attached[1].lower().endswith(_READABLE):
        return {unquote(attached[1]): client.attached(link)}
    return {}


def _saved(post: dict[str, Any]) -> dict[str, Any]:
    login = post["user"].get("login") if isinstance(post.get("user"), dict) else None
    return {"author": {"login": login}, "body": str(post.get("body") or "")}


def _comments(issue: dict[str, Any], url: str, client: _Client, say: Say) -> list[dict[str, Any]]:
    """Those of an issue that was transferred are at another address."""
    own = str(issue.get("comments_url"))
    start = own if urlsplit(own)[:2] == urlsplit(url)[:2] else f"{url}/comments"
    following = f"{start}?per_page=100" if issue.get("comments") != 0 else None
    comments: list[dict[str, Any]] = []
    for _ in range(_MOST_PAGES):
        if following and len(comments) < MOST_COMMENTS:
            page, following = client.get(following, list)
            comments += [one for one in page if isinstance(one, dict)]
    if following:
        say(f"only the first {len(comments)} comments are read")
    return comments


def open_issues(
    repository: str, labels: Sequence[str], limit: int, tokens: Tokens, say: Say
) -> dict[str, dict[str, Any]]:
    """By their addresses, the newest first. `repository` is an address."""
    url, token = _located(f"{repository}/issues/1", tokens)
    query = {"state": "open", "per_page": 100} | ({"labels": ",".join(labels)} if labels else {})
    following: str | None = f"{url.removesuffix('/1')}?{urlencode(query)}"
    found: dict[str, dict[str, Any]] = {}
    for _ in range(_MOST_PAGES):
        if following and len(found) < limit:
            page, following = _Client(token, say, "repository").get(following, list)
            issues = (one for one in page if isinstance(one, dict) and "pull_request" not in one)
            numbered = (one for one in issues if isinstance(one.get("number"), int))
            found |= {f"{repository}/issues/{one['number']}": one for one in numbered}
    if following or len(found) > limit:
        say(f"only the newest {min(len(found), limit)} issues are taken; --limit takes more")
    return dict(list(found.items())[:limit])


def fetch(address: str, tokens: Tokens, say: Say, listed: dict[str, Any] | None = None) -> str:
    """As JSON in the shape that `gh issue view` saves. A comment's address makes it the report.

    `listed` is the issue as `open_issues` gave it, which spares a request.
    """
    url, token = _located(address, tokens)
    client = _Client(token, say)
    report = issue = listed or client.get(url, dict)[0]
    comments = _comments(issue, url, client, say)
    if wanted := re.search(r"#issuecomment-(\d+)", address):
        at = next((n for n, one in enumerate(comments) if str(one.get("id")) == wanted[1]), None)
        if at is None:
            raise InputError(f"the issue has no comment {wanted[1]} among those that are read")
        report, comments = comments[at], comments[at + 1 :]
    body, replies = _saved(report), list(map(_saved, comments))
    if report is not issue and "```" not in body["body"]:
        replies.append(_saved(issue) | {"opening": True})
    own = (one for one in (body, *replies) if one["author"] == body["author"] or "opening" in one)
    followed, failed = list[str](), list[str]()
    for post, link in [(one, link) for one in own for link in LINK.findall(one["body"])]:
        try:
            is_due = link not in (*followed, *failed) and len(followed + failed) < _MOST_LINKS
            if files := _files(link, address, url, client) if is_due else None:
                post["files"] = post.get("files", {}) | files
                followed.append(link)
        except RateLimited:
            raise
        except (OSError, InputError, ValueError, LookupError, TypeError, AttributeError) as error:
            failed.append(link)
            say(f"{link.partition('?')[0]} was not followed: {scrub(str(error))[:200]}")
    about = {
        "title": issue.get("title"),
        "url": report.get("html_url") or address,
        "createdAt": report.get("created_at"),
    }
    return json.dumps(about | body | {"comments": replies, "followed": followed}, indent=1) + "\n"
