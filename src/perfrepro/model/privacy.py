"""Takes what identifies a machine or its user out of text that will be posted."""

import contextlib
import getpass
import re
import socket
from pathlib import Path

from perfrepro.model.secrets import concealed


def scrub(text: str) -> str:
    text = concealed(text)
    text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text)
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "", text.replace("\r", "\n"))
    text = re.sub(r"(\w+://)[^/\s]+", r"\1<host>", text)  # a mirror's address may hold a password
    text = re.sub(r"(?<![\w.~-])[\w.~-]*/[^\s\"']*/(?:site-packages|lib/python3\.\d+)/", "", text)
    if len(str(Path.home())) > 1:
        text = re.sub(re.escape(str(Path.home())) + r"(?![\w-])", "~", text)
    names = {socket.gethostname(): "<host>", socket.gethostname().partition(".")[0]: "<host>"}
    with contextlib.suppress(KeyError, OSError):
        names[getpass.getuser()] = "<user>"
    for name, placeholder in names.items():
        if name not in ("", "root", "localhost"):
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", placeholder, text)
    return text
