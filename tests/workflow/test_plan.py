import pytest
from making import expanded, make_case

from perfrepro.workflow.config import Config
from perfrepro.workflow.plan import _command


@pytest.mark.parametrize(
    "text",
    [
        "cog @ https://me:hunter22@example.org/cog.whl",
        "cog @ git+https://example.org/hunter22/cog.git",
        "https://example.org/env.txt?sig=hunter22",
        "/home/hunter22/env.txt",
    ],
)
def test_the_command_in_a_report_holds_no_address_and_no_folder(text):
    config = Config(environments=[text], matrix=[text, "torch==2.9.1"], explain=True)
    said = _command(config, config.conditions("cpu"), [expanded(make_case())])
    assert "hunter22" not in said and "example.org" not in said
    assert said.endswith("--matrix torch==2.9.1 --explain")
