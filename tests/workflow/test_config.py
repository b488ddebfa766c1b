import json

import pytest
from making import ROOT, write

from perfrepro.errors import InputError
from perfrepro.workflow.config import Config, read_config


def test_the_published_schema_and_the_readme_cover_the_settings():
    schema = json.loads((ROOT / "workflow/schemas/config.schema.json").read_text())
    assert schema == Config.model_json_schema()
    assert all(
        f"| `{key}` |" in (ROOT / "config/README.md").read_text() for key in schema["properties"]
    )


def test_the_command_line_overrides_only_what_it_names():
    write("config/config.yaml", "Scale: Smoke\nthreads: 3\ncases: one")
    config = read_config({"threads": 1})
    assert (config.scale, config.threads, config.cases) == ("smoke", 1, ["one"])


@pytest.mark.parametrize(
    "line",
    [
        "scale:smoke",
        "scale = smoke",
        "Scale smoke",
        "busy limit: 1",
        "scale\uff1asmoke",
        "cases a, b",
    ],
)
@pytest.mark.parametrize("rest", ["", "\ndevice: cpu"])
def test_a_mistyped_first_setting_is_refused_and_not_taken_for_a_title(line, rest):
    write("config/config.yaml", f"# mine\n{line}{rest}")
    with pytest.raises(InputError, match=r"config\.yaml:2: .* cannot be read"):
        read_config({})


@pytest.mark.parametrize("title", ["My settings", "Scale tests for May", "See https://example.org"])
def test_a_title_above_the_settings_is_left_out(title):
    write("config/config.yaml", f"{title}\n\nscale: smoke")
    assert read_config({}).scale == "smoke"


@pytest.mark.parametrize("name", ["config.yml", "Config.yaml", "config.yaml.txt"])
def test_settings_under_a_similar_name_are_not_skipped(name):
    write(f"config/{name}", "scale: smoke")
    with pytest.raises(InputError, match="rename it"):
        read_config({})
