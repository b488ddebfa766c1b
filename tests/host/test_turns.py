import os
import subprocess
import sys

from making import QUIET, command, write

from perfrepro.host.turns import turn


def test_a_waiting_user_is_told_who_holds_the_turn():
    words = command("compare", write("a.py", ""), "a.py", "--python", sys.executable, *QUIET)
    with turn(), subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as waiting:
        said = waiting.stderr.readline()
        waiting.kill()
    assert f"held by process {os.getpid()} of " in said and "pytest" in said
