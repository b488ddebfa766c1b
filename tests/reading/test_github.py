import json
import time
from pathlib import Path

import pytest
from github import ADDRESS, GitHub

from perfrepro.errors import InputError
from perfrepro.reading.github import Tokens, fetch
from perfrepro.reading.issue import parse_issue

TOKENS = Tokens("public-secret", "enterprise-secret")


def fetched(address=ADDRESS, tokens=TOKENS):
    return json.loads(fetch(address, tokens, print))


@pytest.mark.parametrize("address", [f"{ADDRESS}/#top", ADDRESS.removeprefix("https://")])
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


def read(address=ADDRESS):
    return parse_issue(fetch(address, TOKENS, print), Path("issue.json"))


def test_the_comments_of_a_transferred_issue_are_at_its_new_address(github):
    github.comments = ["a"]
    github.issue = {"comments_url": f"{github.url}/repos/new/home/issues/9/comments"}
    github.others["/repos/new/home/issues/9/comments"] = 200, {}, [{"body": "moved"}]
    assert fetched()["comments"][0]["body"] == "moved"


def test_the_address_of_a_comment_makes_it_the_report(github):
    github.body = "numpy 1.26.4\n```\nimport numpy\nnumpy.ones(9)\n```"
    github.comments = ["a", {"id": 5, "user": {"login": "bob"}, "body": "Back in numpy 2.2.6"}]
    issue = read(f"{ADDRESS}#issuecomment-5")
    assert issue.paste.packages == {"numpy": "2.2.6"} and any(one.code for one in issue.snippets)
    with pytest.raises(InputError, match="no comment 6"):
        read(f"{ADDRESS}#issuecomment-6")


def test_the_reporters_gist_is_read_and_other_links_are_named(github):
    colab, gone = (
        "https://colab.research.google.com/drive/1a",
        "https://gist.github.com/ann/0000000",
    )
    github.body = f"See https://gist.github.com/ann/abc1234, [this]({colab}) and {gone}."
    github.comments = [{"user": {"login": "bob"}, "body": "https://gist.github.com/bob/fff1234"}]
    file = {"content": "import os\nos.getpid()", "truncated": False}
    github.others["/gists/abc1234"] = 200, {}, {"files": {"bench.py": file}}
    issue = read()
    assert [one.code for one in issue.snippets if one.code] == [file["content"]]
    assert issue.unfollowed == [colab, gone] and "fff1234" not in str(github.requests)


def test_an_attachment_comes_without_the_token_and_from_no_other_server(github):
    other, files = GitHub(), f"{github.url}/user-attachments/files"
    github.body = (
        f"{files}/1/a.py {files}/2/b.py {files}/3/c.zip {other.url}/some/project/files/4/d.py"
    )
    github.others = {
        "/user-attachments/files/1/a.py": (302, {"Location": "/stored"}, b""),
        "/stored": (200, {}, "import os\r\nos.getpid()".encode("utf-16")),
        "/user-attachments/files/2/b.py": (302, {"Location": f"{other.url}/x"}, b""),
    }
    issue = read(f"{github.url}/some/project/issues/7")
    other.server.shutdown()
    assert [one.code for one in issue.snippets if one.code] == ["import os\nos.getpid()"]
    assert len(issue.unfollowed) == 3 and not other.requests
    assert not any("Authorization" in headers for _, headers in github.requests)
