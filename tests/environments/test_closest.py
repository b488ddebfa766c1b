from pathlib import Path

import pytest
from making import answer, perfrepro, write

from perfrepro.environments.closest import Wish, closest
from perfrepro.environments.locks import find_lock
from perfrepro.environments.matrix import read_matrix
from perfrepro.environments.releases import releases
from perfrepro.errors import BuildError
from perfrepro.report.wording import sentence


@pytest.fixture
def keras(index):
    for version, day in (("1.0", "2024-01-10"), ("1.1", "2024-03-10"), ("1.2", "2024-06-10")):
        index.add("keras", version, day, requires=["helper"])
        index.add("helper", version, day)
    return index


def versions(found):
    return {package.name: package.version for package in found.lock.pypi}


def test_the_paste_pins_what_the_code_needs_and_the_rest_is_listed(keras):
    write("paste.txt", "keras==1.1\nhelper==1.0\npandas==2.2.0\npywin32==306\nPython 3.12")
    found = answer("env", "read", "paste.txt", "--out", "envs/pasted", "--as-of", "2024-04-01")
    lock = find_lock(read_matrix([Path("envs")]).sets["pasted"][0])
    assert {package.name: package.version for package in lock.pypi} == {
        "keras": "1.1",
        "helper": "1.0",
    }
    assert {one["name"]: one["reason"] for one in found["differences"]} == {
        "pandas": "the code does not need it",
        "pywin32": "it is only for Windows or macOS",
    }


def test_companions_are_those_of_the_release_day(keras):
    assert versions(closest(Wish({"keras": "1.1"}, "cpu"))) == {"keras": "1.1", "helper": "1.1"}


@pytest.mark.parametrize(
    ("wished", "locked", "reason"),
    [
        ("1.1.dev20240201", "1.1", "nightly"),
        ("0.3", "1.0", "no wheel"),
        ("1.2+mine", "1.2", "another build"),
    ],
)
def test_a_version_that_cannot_be_had_gives_way_to_the_nearest(keras, wished, locked, reason):
    (difference,) = closest(Wish({"keras": wished}, "cpu")).differences
    assert difference.locked == locked and reason in sentence(difference.reason)


def test_an_exact_wish_takes_nothing_else(keras):
    with pytest.raises(BuildError, match=r"keras 0\.3 has no wheel"):
        closest(Wish({"keras": "0.3"}, "cpu", exact=True))


def test_python_gives_way_to_one_that_has_wheels(index):
    index.add("native", "1.0", tag="cp312-cp312-manylinux2014_x86_64")
    (difference,) = closest(Wish({"native": "1.0"}, "cpu", python="3.6.9")).differences
    assert (difference.name, difference.locked) == ("python", "3.12")


def test_a_date_before_every_release_gives_way_to_the_first(keras):
    found = closest(Wish({"keras": None}, "cpu", as_of="2020-01-01"))
    assert [(one.name, one.locked) for one in found.differences] == [
        ("keras", "1.0"),
        ("the date", "2024-01-10"),
    ]


def test_a_plain_page_gives_dates_and_withdrawals(index):
    links = (
        '<a data-yanked href=x>p-1-py3-none-any.whl</a><a href=x data-upload-time="2024-05-01T">'
    )
    index.files["/simple/p/"] = f"{links}p-2-py3-none-any.whl</a>".encode()
    found = [(one.withdrawn, one.dates["3.12"]) for one in releases("p")]
    assert found == [(True, None), (False, "2024-05-01")] and releases("absent") == []


def test_a_mirror_without_upload_times_is_said_to_give_todays_packages(keras):
    for file in (file for page in keras.pages.values() for file in page):
        del file["upload-time"]
    found = closest(Wish({"keras": "1.1"}, "cpu", as_of="2024-04-01"))
    assert versions(found) == {"keras": "1.1", "helper": "1.2"}
    assert "gives no upload times" in sentence(found.differences[0].reason)
    write("envs/dated/spec.yaml", "format: 1\npython: [3.12]\npackages: [keras]\nas_of: 2024-04-01")
    assert "remove as_of" in perfrepro("env", "lock", status=1).stderr


def test_jax_takes_the_cuda_of_the_torch_beside_it(index):
    for name in ("setuptools", "numpy", "jaxlib", "nvidia_cudnn_cu12", "nvidia_cudnn_cu13"):
        index.add(name, "1.0")
    for major in (12, 13):
        index.add(f"jax_cuda{major}_plugin", "1.0", requires=[f"nvidia-cudnn-cu{major}"])
    plugins = [f"jax-cuda{n}-plugin; extra == 'cuda{n}'\nProvides-Extra: cuda{n}" for n in (12, 13)]
    index.add("jax", "1.0", requires=plugins[:1])
    index.add("jax", "2.0", requires=plugins)
    index.add("torch", "1.0", requires=["nvidia-cudnn-cu13"])
    found = closest(Wish({"torch": "1.0", "jax": "2.0"}, "cuda"))
    assert [name for name in versions(found) if "cu" in name] == [
        "jax-cuda13-plugin",
        "nvidia-cudnn-cu13",
    ]
    with pytest.raises(BuildError, match="cannot share an environment"):
        closest(Wish({"torch": "1.0", "jax": "1.0"}, "cuda"))


def test_a_release_without_a_cuda_build_gives_way_on_a_gpu(index):
    for name, version in (("jax", "0.4.20"), ("jax", "0.4.22"), ("jaxlib", "0.4.20")):
        index.add(name, version)
    assert versions(closest(Wish({"jax": "0.4.20"}, "cpu")))["jax"] == "0.4.20"
    (difference,) = closest(Wish({"jax": "0.4.20"}, "cuda")).differences
    assert difference.locked == "0.4.22" and "CUDA build" in sentence(difference.reason)


def test_torchvision_takes_the_build_of_its_torch(index, monkeypatch):
    monkeypatch.setenv("PERFREPRO_PYTORCH_INDEX", f"{index.url}/whl")
    for name in ("setuptools", "numpy"):
        index.add(name, "1.0")
    for build, under in (("", "simple"), ("+cpu", "whl/cpu")):
        index.add("torch", f"2.0{build}", under=under)
        index.add("torchvision", f"0.9{build}", under=under, requires=["torch==2.0"])
    found = versions(closest(Wish({"torch": "2.0+cpu", "torchvision": None}, "cpu")))
    assert (found["torch"], found["torchvision"]) == ("2.0+cpu", "0.9+cpu")


def test_a_wheel_for_python_3_15_is_known(index):
    index.add("native", "1.0", tag="cp315-cp315-manylinux2014_x86_64")
    assert [list(one.dates) for one in releases("native")] == [["3.15"]]


def test_python_is_one_that_the_release_of_that_day_has_a_wheel_for(index):
    index.add("native", "0.1", "2019-01-01")
    index.add("native", "0.6", "2024-05-01", tag="cp311-cp311-manylinux2014_x86_64")
    assert versions(closest(Wish({"native": None}, "cpu", as_of="2024-06-01"))) == {"native": "0.6"}
