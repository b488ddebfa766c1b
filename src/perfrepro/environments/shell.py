"""The user's shell, with a built environment first on its PATH."""

import os
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

from perfrepro.model.environment import Environment


def open_shell(environment: Environment) -> int:
    """Its exit status."""
    programs, shell = Path(environment.interpreter).parent, os.environ.get("SHELL") or "/bin/sh"
    variables = {n: v for n, v in os.environ.items() if n not in ("PYTHONHOME", "VIRTUAL_ENV")}
    variables |= {
        "PATH": f"{programs}:{variables.get('PATH', os.defpath)}",
        "PYTHONNOUSERSITE": "1",
    }
    # Start-up files often put another Python first, so ours has the last word.
    last = (
        f'export PATH={shlex.quote(str(programs))}:"$PATH"\n'
        f'PS1={shlex.quote(f"({environment.name}) ")}"$PS1"\n'
    )
    with tempfile.TemporaryDirectory() as folder:
        start, options = Path(folder, ".zshrc"), []
        if Path(shell).name == "bash":
            start.write_text(f"[ -f ~/.bashrc ] && . ~/.bashrc\n{last}")
            options = ["--rcfile", str(start)]
        elif Path(shell).name == "zsh":
            home = shlex.quote(variables.get("ZDOTDIR") or str(Path.home()))
            start.write_text(
                f'ZDOTDIR={home}\n[ -f "$ZDOTDIR/.zshrc" ] && . "$ZDOTDIR/.zshrc"\n{last}'
            )
            variables["ZDOTDIR"] = folder
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is meant for what runs in the shell
        return subprocess.run([shell, *options], env=variables).returncode
