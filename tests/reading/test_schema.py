import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import SAVINGS, perfrepro

from perfrepro.errors import InputError
from perfrepro.inputs.text import read_text
from perfrepro.reading.schema import Reading, parse_reading
from perfrepro.reading.text import as_text

READING = """\
format: 1
scripts:
  bench.py: |
    import cog
    cog.work()
slow: {name: new, script: bench.py, packages: {cog: 1.10}, reported_seconds: 3.5}
fast:
  script: bench.py
  packages: {cog: 1.9}
device: CPU
"""


@pytest.mark.parametrize("saving", sorted(SAVINGS))
def test_a_reading_is_the_same_however_it_was_saved(saving):
    Path("r.yaml").write_bytes(SAVINGS[saving](READING))
    found = parse_reading(read_text(Path("r.yaml"), 1), "r.yaml")
    assert (found.slow.packages, found.device) == ({"cog": "1.10"}, "cpu")
    assert found.scripts["bench.py"].split() == ["import", "cog", "cog.work()"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  script: bench.py", "  script: bensh.py", ':8: "bensh.py" is not.*mean "bench.py"'),
        ("cog.work()", "cog.work(", ":3: bench.py is not Python on its line 2"),
        ("cog: 1.9", "cog: '>=1'", ":9: .*neither one release"),
        ("cog: 1.9", "'--index-url x': 1", ":9: .*bare name of a package"),
        ("cog: 1.9", "cog: 1.10", ":7: the fast side is the same"),
        ("packages: {cog: 1.9}", "variables: {LD_PRELOAD: x}", ":9: an issue may not set"),
        ("packages: {cog: 1.9}", "arguments: ['{size}']", ':7: {size} needs "sizes"'),
        ("  bench.py: |", "  ../bench.py: |", ":3: .*plain name"),
        ("bench.py", "cog.py", ":3: cog.py would hide the module"),
        ("  packages: {cog: 1.9}", "  reported_seconds: 9", ":6: the slow side's reported time"),
        ("slow: ", "sides: ", ':7: "fast" needs "slow"'),
        ("device: CPU", "devise: cpu", ':10: unknown key "devise"'),
        ("device: CPU", "sizes: [1, 2]", ":10: .*one side"),
    ],
)
def test_a_wrong_reading_gets_an_error_with_its_line(old, new, message):
    with pytest.raises(InputError, match=f"^r.yaml{message}"):
        parse_reading(READING.replace(old, new), "r.yaml")


WORDS = st.lists(st.sampled_from([*"#:-'\"{}[],&*|>%@é ", "no", "null", "1.10", "007", "x"]))


@given(WORDS.map("".join).map(str.strip).filter(bool))
def test_any_text_comes_back_from_the_file(text):
    side = {"script": "a.py", "name": text[:100].strip(), "arguments": [text]}
    scripts = {"a.py": f"x = {text!r}\n"}
    reading = Reading.model_validate({"title": text, "scripts": scripts, "slow": side})
    assert parse_reading(as_text(reading, [text]), "r.yaml") == reading


def test_the_printed_schema_has_every_key():
    schema = json.loads(perfrepro("read", "--schema").stdout)
    assert set(schema["properties"]) == set(Reading.model_fields)
