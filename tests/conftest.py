import os

import pytest
from chat import KEY, ChatServer
from github import GitHub
from hypothesis import settings
from index import Index
from library import Library

from perfrepro.environments.build import build
from perfrepro.environments.index import files_on
from perfrepro.environments.matrix import visible_matrix
from perfrepro.environments.releases import releases
from perfrepro.environments.sources import pypi_index

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=80, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Workers keep to cores of their own, or they would disturb each other's samples."""
    if worker := getattr(config, "workerinput", None):
        first, step = int(worker["workerid"].removeprefix("gw")), worker["workercount"]
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[first::step])


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has an empty working directory, no GPU, and no way to PyTorch's index."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("PERFREPRO_PYTORCH_INDEX", (tmp_path / "no-index").as_uri())


def _built(name):
    environment = build(visible_matrix().specs[name], print)
    assert environment.failure is None
    return environment


@pytest.fixture(scope="session")
def current():
    return _built("py312-cu130")


@pytest.fixture(scope="session")
def tensorflow():
    return _built("tensorflow-py312-cpu")


@pytest.fixture
def own_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("PERFREPRO_CACHE", str(folder))
    return folder


@pytest.fixture(scope="session")
def small_cache(tmp_path_factory):
    """For environments of made-up packages, which have no place in the user's cache."""
    return tmp_path_factory.mktemp("small-cache")


@pytest.fixture
def index(monkeypatch, small_cache):
    served = Index()
    for name in ("UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"{served.url}/simple")
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    monkeypatch.setenv("PERFREPRO_CACHE", str(small_cache))
    for cached in (releases, pypi_index, files_on):
        cached.cache_clear()
    yield served
    served.server.shutdown()


@pytest.fixture
def github(monkeypatch):
    served = GitHub()
    monkeypatch.setenv("GITHUB_API_URL", served.url)
    yield served
    served.server.shutdown()


@pytest.fixture
def chat(monkeypatch, index):
    """With `index`, its answers are not stored in the user's cache."""
    served = ChatServer()
    monkeypatch.setenv("OPENAI_BASE_URL", served.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    yield served
    served.closed.set()
    served.server.shutdown()


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    return Library(tmp_path_factory.mktemp("library") / "gear")
