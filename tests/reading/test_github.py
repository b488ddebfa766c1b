import json
import time

import pytest
from github import ADDRESS, GitHub

from perfrepro.errors import InputError
from perfrepro.reading.github import Tokens, fetch

TOKENS = Tokens("public-secret", "enterprise-secret")


def fetched(address=ADDRESS, tokens=TOKENS):
    return json.loads(fetch(address, tokens, print))


@pytest.mark.parametrize(
    "address", [f"{ADDRESS}/#issuecomment-1", ADDRESS.removeprefix("https://")]
)
def test_every_page_of_comments_is_read_with_the_token(github, address):
    github.comments = list("abcde")
    assert [one["body"] for one in fetched(address)["comments"]] == github.comments
    assert github.requests[0][0] == "/repos/some/project/issues/7" and len(github.requests) == 4
    assert {headers["Authorization"] for _, headers in github.requests} == {"Bearer public-secret"}


def test_a_short_rate_limit_is_waited_for_and_a_transfer_followed(github):
    moved = (301, {"Location": f"{github.url}/repositories/2/issues/7"}, {})
    github.refusals = [(429, {"Retry-After": 0}, {}), moved]
    assert fetched()["title"] == "A title"


@pytest.mark.parametrize(
    ("refusal", "kind", "message"),
    [
        ((401, {}, {}), InputError, "refused the token"),
        ((404, {}, {}), InputError, "no such issue"),
        ((410, {}, {}), InputError, "deleted"),
        ((403, {}, {"message": "Blocked"}), OSError, "HTTP 403: Blocked"),
        ((502, {}, b"<html>"), OSError, "HTTP 502"),
        ((200, {}, b"<html>"), OSError, "did not answer as GitHub's API does"),
        ((200, {}, b" " * 11_000_000), InputError, "over 10 MB"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_refusal_is_explained(github, refusal, kind, message):
    github.refusals = [refusal]
    with pytest.raises(kind, match=message):
        fetched()


def test_a_long_rate_limit_says_when_to_try_again(github):
    headers = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 570}
    github.refusals = [(403, headers, {})]
    with pytest.raises(OSError, match="in 10 min, or set GITHUB_TOKEN"):
        fetched(tokens=Tokens())


def test_the_token_goes_to_no_other_server(github):
    other = GitHub()
    assert fetched(f"{other.url}/some/project/issues/7")["title"] == "A title"
    assert other.requests[0][0] == "/api/v3/repos/some/project/issues/7"
    github.comments, github.elsewhere = list("abc"), other.url
    with pytest.raises(OSError, match="another server"):
        fetched()
    assert [headers.get("Authorization") for _, headers in other.requests] == [None]
    other.server.shutdown()


def test_an_address_of_something_else_is_refused(github):
    with pytest.raises(InputError, match="not the address of an issue"):
        fetched("https://github.com/some/project")
    assert not github.requests
