import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from making import ROOT, verdicts, write


@pytest.mark.wide
def test_the_tutorial_gives_the_verdicts_that_it_promises(current):
    """Writes each file that the text names before a block, and runs each shell block."""
    write("config/config.yaml", "busy_limit: 1")
    text = (ROOT / "docs/tutorial.md").read_text()
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for name, language, body in re.findall(r"(?s)(?:`([\w/.-]+)`:\n\n)?```(\w+)\n(.*?)```", text):
        if language == "sh":
            subprocess.run(["sh", "-ec", body.replace("./run ", "")], env=variables, check=True)
        elif name:
            write(name, body)
    promised = dict(re.findall(r"(?m)^\| `([\w-]+)` \| `([\w-]+)` \|", text))
    assert len(promised) == 3 and verdicts() == promised
