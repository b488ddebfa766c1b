from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import OWN, QUIET, perfrepro, write

from perfrepro.cases.command import block_of, read_command
from perfrepro.engine.opening import open_recorder
from perfrepro.model.case import Claim
from perfrepro.model.conditions import Conditions
from perfrepro.model.secrets import concealed, is_secret, postable_words, secrets_of

MARK = "Zq81mark"


@pytest.mark.parametrize(
    "name", ["GITLAB_PAT", "MYSQL_PWD", "apikey", "HF_TOKEN", "PROXY_AUTH", "SENTRY_DSN", "PASS"]
)
def test_a_secret_is_told_by_its_name(name):
    assert is_secret(name, MARK) and postable_words({name: MARK}) == [f"{name}=…"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("MAX_TOKENS", "512"),
        ("TOKENIZERS_PARALLELISM", "false"),
        ("SORT_KEY", "name"),
        ("PWD", "work"),
        ("MODEL", "sk-learn-gradient-boosting"),
        ("XLA_FLAGS", "--xla_cpu_use_fusion_emitters=false"),
        ("PYTORCH_CUDA_ALLOC_CONF", "max_split_size_mb:128"),
    ],
)
def test_a_setting_stays(name, value):
    assert not is_secret(name, value) and postable_words({name: value}) == [f"{name}={value}"]


@pytest.mark.parametrize(
    "words",
    [
        ["--token", MARK],
        [f"--api-key={MARK}"],
        [f"db.password={MARK}"],
        [f"amqp://me:{MARK}@queue/jobs"],
        ["--data", f"https://store/set.npz?X-Amz-Signature={MARK}&v=1"],
        ["--header", f"Authorization: Bearer {MARK}"],
        ["--config", f'{{"lr": 1, "secret": "{MARK}"}}'],
        ["--dsn-parts", f"host=db;pwd_hint=no;password={MARK}"],
        [f"hf_{MARK}abcdefghijklmnop"],
        ["-k", f"{MARK}0123456789abcdef"],
    ],
    ids=" ".join,
)
def test_a_secret_among_the_arguments_is_not_shown_or_quoted(words):
    assert MARK not in " ".join(postable_words({}, words))
    assert MARK not in concealed(f"it got {words}", secrets_of({}, words))


def test_plain_arguments_stay_and_paths_lose_their_folders():
    words = ["--loader", "rows", "--max-tokens", "64", "--data=/home/me/set.npz", "n=3", "out/"]
    assert postable_words({}, words) == [*words[:4], "--data=set.npz", "n=3", "out"]


def test_code_keeps_all_but_its_secrets():
    code = f"sorted(x, key=len); login(api_key='{MARK}'); get('s3://me:pw@host')"
    assert concealed(code) == "sorted(x, key=len); login(api_key='…'); get('s3://…@host')"


@given(st.lists(st.text(max_size=30), max_size=4), st.text(min_size=1, max_size=30))
def test_no_neighbouring_word_lets_a_secret_through(others, secret):
    words = [*others, f"--password={secret}", *others]
    shown = postable_words({}, words)
    assert len(shown) == len(words) and shown[len(others)] == "--password=…"


def test_hiding_a_secret_leaves_a_late_result_late():
    code = "import sys, time; print(sys.argv[1:] * 9); time.sleep(0.2); print('hits', 6 * 7)"
    cell = read_command(f"{write('a.py', code)} --token {MARK}").cell("a", OWN.name, 60)
    block = block_of([Claim("case", "first", "cell", "", "total", cell)], 20)
    with open_recorder(block, {OWN.name: OWN}, Conditions("cpu", "faithful")) as recorder:
        stream = next(recorder.take([cell], (), "")).stdout
    assert MARK not in stream.head and stream.head[stream.early :].endswith("hits 42\n")


@pytest.mark.parametrize("ending", ["", "raise RuntimeError(said)"], ids=["label", "error"])
def test_a_secret_that_a_script_repeats_reaches_no_report(ending, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", f"{MARK}1")
    code = """
        import os, sys, time
        said = f"{os.environ['SERVICE_TOKEN']} {os.environ['DB_PW']} {sys.argv[2]}"
        ENDING
        start = time.perf_counter()
        time.sleep(0.1)
        print(said, time.perf_counter() - start)
        start = time.perf_counter()
        time.sleep(0.001)
        print("brief", time.perf_counter() - start)
        """
    write("bench.py", code.replace("ENDING", ending))
    side = f"DB_PW={MARK}2 bench.py --auth {MARK}3"
    words = ("compare", side, "--pass-variable", "SERVICE_TOKEN", "--margin", 2, *QUIET)
    done = perfrepro(*words, status=int(bool(ending)))
    reports = [path.read_bytes() for path in Path("reports").rglob("*") if path.is_file()]
    assert reports and not any(MARK.encode() in text for text in reports)
    assert MARK not in done.stdout
