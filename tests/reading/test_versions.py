import pytest
from making import write

from perfrepro.reading.issue import read_issue
from perfrepro.reading.rules import by_rules


@pytest.fixture
def read(index):
    for version in ("0.5.0", "0.6.0", "0.6.1", "0.7.0", "0.9.0"):
        index.add("motor", version)
    for version in ("0.7.0", "0.9.0", "3.1.0", "3.2.0"):
        index.add("oil", version)

    def sides(title, told, code="import motor\nmotor.spin()"):
        """`<` follows the slow and the fast side, and `+` marks one that was added."""
        found = by_rules(read_issue(write("issue.md", f"# {title}\n\n{told}\n\n```\n{code}\n```")))
        names = [
            "+" * side.added + " ".join(f"{n}-{v}" for n, v in side.packages.items())
            for side in found.every
        ]
        return " ".join([*names[:2], "<", *names[2:]] if found.fast else names).replace(
            "motor-", ""
        )

    return sides


@pytest.mark.parametrize(
    "told",
    [
        "It takes 0.3 s on motor 0.6.0 and 10.5 s on 0.6.1, with Python 3.11.4.",
        "| motor | time |\n|-|-|\n| 0.6.0 | 1.1 s |\n| 0.6.1 | 7 s |",
        "motor 0.6.0:\nstep 10 ms\n\nmotor 0.6.1:\nstep 90 ms",
        "0.6.1: 1min 50s\n0.6.0: 90 s",
        "- v0.6.1: **2 s**\n- v0.6.0: **1 s**",
    ],
)
def test_figures_that_pair_with_releases_give_the_direction(read, told):
    assert read("Slow", told) == "0.6.1 0.6.0 <"


@pytest.mark.parametrize(
    "told",
    [
        "After upgrading to 0.6.1 it is slow. It does not happen with 0.6.0.",
        "I expect 0.6.1 to be as fast as 0.6.0.",
        "From 0.6.0 to 0.6.1 it went from 1 s to 3 s.",
        "0.6.0 takes 1 s, 0.6.1 takes 3 s.\nWith more rows 0.6.0 takes 9 s, 0.6.1 takes 4 s.",
        "0.6.1: 40 ms slower\n0.6.0: 100 ms",
        "0.6.1: 50 ms for 1000 calls\n0.6.0: 500 ms for 100000 calls",
        "0.6.1: 0,9 s\n0.6.0: 0,125 s",
        "Slow with motor 0.6.1, fine with motor 0.6.0. Ubuntu 22.04, PyCharm 2023.1.2",
        "0.6.0: 1.00 s\n0.6.1: 1.02 s",
        "before  : 0.6.0\nafter   : 0.6.1",
    ],
)
def test_words_and_doubtful_figures_give_none(read, told):
    assert read("Slow", told) == "0.6.1 0.6.0"


def test_one_release_gets_the_one_before_and_the_newest(read):
    assert read("Slow", "Since motor 0.6.1.") == "0.6.1 +0.6.0 +0.9.0"
    assert read("Slow", "motor 0.9.0") == "0.9.0 +0.7.0"


def test_a_report_with_two_sides_gets_no_neighbours_unless_its_title_has_the_release(read):
    code = "import motor\n%timeit motor.spin()\n%timeit motor.stop()"
    assert read("Slow", "motor 0.6.1", code) == ""
    assert read("Slow in 0.6.1", "", code) == "0.6.1 +0.6.0 +0.9.0"


def test_a_bare_version_is_of_each_imported_package_that_has_it(read):
    code = "import motor, oil\nmotor.spin(oil)"
    assert read("Slower in v3.2 than in v3.1", "", code) == "oil-3.2 oil-3.1"
    table = "| motor | time |\n|-|-|\n| 0.7.0 | 1 s |\n| 0.9.0 | 7 s |"
    assert read("Slow", table, code) == "0.9.0 0.7.0 <"
    assert read("Slow", "I tried 0.7.0 and 0.9.0.", code) == "0.9.0 0.7.0 oil-0.9.0 oil-0.7.0"


@pytest.mark.parametrize(
    "told",
    [
        "It takes 0.5 s, which is 0.6 times as long, and 0.7 of the rows are empty.",
        "belt : 0.5.0\nchain : 0.6.0\ngear : 0.7.0",
        "With Python 0.5.0 and scipy 0.6.0, see https://example.org/0.7.0/",
    ],
)
def test_other_numbers_name_no_release(read, told):
    assert read("Slow", told) == ""


def test_a_release_that_has_no_wheel_for_this_host_is_reported(index):
    index.add("motor", "0.2.1", tag="cp27-cp27m-win32")
    index.add("motor", "0.9.0")
    text = "# Slow\n\nIt was fine in 0.2.1.\n\n```\nimport motor\nmotor.spin()\n```"
    [remark] = by_rules(read_issue(write("issue.md", text))).remarks
    assert remark.startswith("Not measured, for want of a wheel") and "motor 0.2.1" in remark


def test_a_number_far_beyond_the_newest_release_is_not_the_packages(read):
    assert "11.1" not in read("Slow", "motor 0.6.0 is slow.\nCUDA used to build motor: 11.1")


@pytest.mark.parametrize(
    ("printing", "version"),
    [
        ('print("numpy:", t)', None),
        ('print(f"NumPy {t:.2f}")', None),
        ('for name in ("jax", "numpy"): print(name, t)', None),
        ('print("numpy:", numpy.__version__)', "1.21"),
        ("print(t)", "1.21"),
    ],
)
def test_a_number_under_a_label_that_the_code_prints_is_a_time(printing, version):
    text = f"# Slow\n\n```python\nimport numpy\n{printing}\n```\n\n```\nnumpy: 1.21\n```"
    issue = read_issue(write("issue.md", text))
    assert issue.paste.packages.get("numpy") == version
    assert ("1.21\n" in f"{issue.told}\n") == bool(version)
