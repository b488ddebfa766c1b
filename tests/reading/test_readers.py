import json
import os

import pytest
from chat import KEY, completion
from making import perfrepro, write

from perfrepro.errors import InputError
from perfrepro.reading import chat as client
from perfrepro.reading.issue import read_issue
from perfrepro.reading.readers import by_model, foreign_lines, prompt
from perfrepro.reading.schema import Reading

ISSUE = "# Slow\n\nThis takes 2 s:\n\n```python\nn = 1000\nx = sum(range(n))\n```"
READING = {"scripts": {"a.py": "n = 10\nx = sum(range(n))\n"}, "slow": {"script": "a.py"}}


def refusal(status, headers=None, **error):
    return status, headers or {}, {"error": {"message": "No.", **error}}


@pytest.fixture
def ask(chat, monkeypatch):
    monkeypatch.setattr(client, "_WAITS", (0, 0))
    asked = client.Chat(client.take_server(), "some-model", print)

    def reading(*answers):
        chat.answers = list(answers)
        return by_model(read_issue(write("issue.md", ISSUE)), asked)

    return reading


def test_the_model_gets_the_printed_prompt_and_no_tools_and_is_asked_once(chat, ask):
    first = ask(completion(READING))
    assert ask() == first and "OPENAI_API_KEY" not in os.environ
    ((path, headers, sent),) = chat.requests
    assert path.endswith("/v1/chat/completions") and headers["Authorization"] == f"Bearer {KEY}"
    assert set(sent) == {"model", "messages", "response_format"} and len(sent["messages"]) == 1
    assert chat.told() == perfrepro("read", "issue.md", "--prompt").stdout


def test_nothing_is_sent_without_the_option_or_without_an_address(chat, monkeypatch):
    perfrepro("read", write("issue.md", ISSUE))
    monkeypatch.delenv("OPENAI_BASE_URL")
    assert "OPENAI_BASE_URL" in perfrepro("read", "issue.md", "--model", "m", status=2).stderr
    assert not chat.requests


@pytest.mark.parametrize(
    ("first", "told"),
    [
        (completion(READING | {"slow": {"script": "b.py"}}), '"b.py" is not under "scripts"'),
        (completion('{"scripts": {"a.py": "n', "length"), "cut off"),
        (completion("I think that it is slow."), "did not work"),
        (completion(None), "no side"),
        (completion(READING | {"scripts": {"a.py": "max([1])"}}), "no line of the reporter's"),
    ],
)
def test_a_reading_that_is_invalid_gets_its_error(chat, ask, first, told):
    fenced = f"<think>a: b</think>\n```json\n{json.dumps(READING)}\n```"
    assert ask(first, completion(fenced)).slow.script == "a.py" and told in chat.told()


def test_it_gets_at_most_three_errors(chat, ask):
    with pytest.raises(InputError, match="no reading that works in 4 tries"):
        ask(*[completion({})] * 5)
    assert len(chat.requests) == 4


@pytest.mark.parametrize(
    "fault", [refusal(429, {"Retry-After": 0}), refusal(503), (502, {}, b"<p>")]
)
def test_a_passing_fault_gets_another_try(ask, fault):
    assert ask(fault, fault, completion(READING)).slow


def test_a_server_that_stays_silent_is_tried_three_times(chat, ask, monkeypatch):
    monkeypatch.setattr(client, "_TIMEOUT", (10, 0.05))
    with pytest.raises(OSError, match="did not answer in time"):
        ask(None, None, None)


def test_a_server_without_schemas_is_asked_for_less(chat, ask):
    assert ask(refusal(400), refusal(422), completion(READING)).slow
    forms = [sent.get("response_format", {}).get("type") for _, _, sent in chat.requests]
    assert forms == ["json_schema", "json_object", None]


@pytest.mark.parametrize(
    ("answers", "kind", "message"),
    [
        ([refusal(401, message=f"Wrong key {KEY}")], InputError, "check OPENAI_API_KEY"),
        ([refusal(404, message=f"No model for {KEY}")], InputError, "No model.*model's name"),
        ([(307, {"Location": "/other"}, b"")], InputError, "HTTP 307"),
        ([refusal(429, code="insufficient_quota")], OSError, "quota is used up"),
        ([refusal(429, {"Retry-After": 900})], OSError, "wait for 900 s"),
        ([refusal(500)] * 3, OSError, "HTTP 500"),
        ([refusal(400, message="The context is too long")] * 3, OSError, "context is too long"),
        ([completion(None, refusal="I will not.")], OSError, "refused.*I will not"),
        ([completion("{", "content_filter")], OSError, "content filter"),
        ([(200, {}, b"<html>")], OSError, "not answer with a chat completion"),
        ([(200, {}, b" " * 3_000_000)], InputError, "over 2 MB"),
    ],
    ids=lambda value: str(value)[:14],
)
def test_a_lasting_fault_is_explained_without_the_key(chat, ask, answers, kind, message):
    with pytest.raises(kind, match=message) as raised:
        ask(*answers)
    assert KEY not in str(raised.value) and len(chat.requests) == len(answers)


def test_a_model_supplies_no_time_and_no_sentence(ask):
    sides = {
        "slow": {"script": "a.py", "reported_seconds": 2},
        "fast": {"script": "a.py", "statement": "1", "reported_seconds": 0.1},
    }
    found = ask(completion(READING | sides | {"remarks": ["Confirmed."]}))
    assert (found.slow.reported_seconds, found.fast.reported_seconds) == (2, None)
    assert not found.remarks


def test_a_lowered_size_is_not_the_reporters_line():
    issue = read_issue(write("issue.md", ISSUE))
    assert foreign_lines(Reading.model_validate(READING), issue) == ("n = 10",)


def test_the_prompt_tells_the_reporters_replies_from_others():
    posts = [{"user": {"login": name}, "body": f"I am {name}"} for name in ("bob", "ann")]
    data = {"body": ISSUE, "user": {"login": "ann"}, "comments": posts}
    text = prompt(read_issue(write("issue.json", json.dumps(data))))
    assert "by someone else ---\nI am bob" in text and "by the reporter ---\nI am ann" in text
