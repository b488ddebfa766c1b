import textwrap

import pytest
from making import compared, run_once

from perfrepro.judge.caveats.exceptions import swallowed
from perfrepro.report.wording import sentence

START = """
import contextlib, json, logging, os, subprocess, sys, threading, time, traceback, warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
import multiprocessing
import numpy as np
def work(): time.sleep(0.01)
def train():
    open("missing.npy")
    work()
"""
SWALLOWING = {
    "silently": "try:\n train()\nexcept Exception:\n pass",
    "bare": "try:\n open('missing.npy')\n work()\nexcept:\n pass",
    "with a message": "try:\n train()\nexcept OSError as e:\n print('skipping:', e)",
    "logged": "try:\n train()\nexcept Exception:\n logging.exception('oh')",
    "with an empty result": "try:\n loss = train()\nexcept Exception:\n loss = None",
    "in a library": "try:\n np.ones(3) @ np.ones(4)\nexcept Exception:\n pass",
    "a typo": "try:\n wrok()\nexcept Exception:\n pass",
    "each batch": "for n in range(99):\n try:\n  [][n]\n  work()\n except Exception:\n  continue",
    "by leaving": "try:\n f = open('missing')\nexcept OSError:\n sys.exit()\nwork()",
    "a missing library": "try:\n import absent\n absent.run()\nexcept ImportError:\n print('no')",
    "suppressed": "with contextlib.suppress(Exception):\n train()",
    "in a thread": "threading.Thread(target=train).start()",
    "in a process": "multiprocessing.Process(target=train).start()",
    "in a future": "ThreadPoolExecutor().submit(train)",
    "in a remote future": "ProcessPoolExecutor(1).submit(train)",
    "in a pool": "multiprocessing.Pool(1).apply_async(train).wait()",
    "in a quiet child": "subprocess.run([sys.executable, '-c', '1/0'], capture_output=True)",
    "with wrong arguments": "ThreadPoolExecutor().map(work, [1])",
    "in a task that cannot be sent": "multiprocessing.Pool(1).apply_async(lambda: 1).wait()",
    "gathered": "import asyncio\nasync def job(): train()\n"
    "async def main(): await asyncio.gather(job(), return_exceptions=True)\nasyncio.run(main())",
    "in a missing program": "subprocess.run('slep 1', shell=True)",
    "in a missing script": "os.system('sh absent.sh')",
    "in every try": "for _ in 'ab':\n try:\n  train()\n  break\n except OSError:\n  pass",
    "in a shell's child": "os.system(sys.executable + ' -c 1/0')",
}
HARMLESS = {
    "an optional import": "try:\n import absent\nexcept ImportError:\n absent = None",
    "an optional import, broadly": "try:\n import absent\nexcept Exception:\n pass",
    "a missing key": "d = {}\nfor n in range(99):\n try:\n  d[n] += 1\n except KeyError:\n"
    "  d[n] = 1",
    "an old file": "try:\n os.remove('old')\nexcept OSError:\n pass",
    "an old file, suppressed": "with contextlib.suppress(FileNotFoundError):\n os.remove('old')",
    "a default": "try:\n c = json.load(open('c.json'))\nexcept FileNotFoundError:\n c = {}",
    "a header row": "for s in 'a1':\n try:\n  float(s)\n  work()\n except ValueError:\n  continue",
    "an iterator's end": "try:\n while True: next(iter([]))\nexcept StopIteration:\n pass",
    "stopping early": "class Stop(Exception): pass\ntry:\n raise Stop\n work()\nexcept Stop:\n"
    " pass",
    "a setting": "try:\n multiprocessing.set_start_method('x')\nexcept Exception:\n pass",
    "a warning": "warnings.warn('slow path'); logging.error('no GPU')",
    "another program": "subprocess.run(['grep', 'x', '/dev/null'])",
    "a second try": "for n in (0, 1):\n try:\n  work() if n else train()\n  break\n"
    " except Exception as e:\n  print(e)",
    "a handler that is not reached": "try:\n work()\nexcept Exception:\n pass",
}


@pytest.mark.parametrize("name", SWALLOWING)
def test_an_exception_that_skips_work_is_noticed(name):
    sample = run_once(START + SWALLOWING[name])
    assert sample.status == "ok" and swallowed(sample), sample.caught


@pytest.mark.parametrize("name", HARMLESS)
def test_an_exception_that_ordinary_code_expects_is_no_caveat(name):
    sample = run_once(START + HARMLESS[name])
    assert sample.status == "ok" and not swallowed(sample)


def sleeping(seconds, more=""):
    return f"{START}{textwrap.dedent(more)}\ntime.sleep({seconds})"


@pytest.mark.wide
def test_a_child_that_never_ends_is_a_caveat_and_no_time():
    found = compared(sleeping(0.3, "subprocess.Popen(['sleep', '600'])"), sleeping(0.02))
    assert found.verdict == "reproduced" and found.slow_seconds < 2.5
    assert "left a process (sleep)" in sentence(found.caveats[0])


def test_a_swallowed_crash_on_the_fast_side_decides_nothing():
    found = compared(sleeping(0.4), sleeping(0, SWALLOWING["silently"]))
    assert found.verdict == "inconclusive"
    assert "caught FileNotFoundError at" in sentence(found.reason)
