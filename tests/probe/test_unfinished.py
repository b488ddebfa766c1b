"""What the probe takes for unfinished work. No job ends, so no result depends on a race."""

import json
import sys

from making import lay_out, run_once, write

from perfrepro.inputs.scripts import source
from perfrepro.judge.caveats.exceptions import swallowed
from perfrepro.model.unfinished import Work

START = """
import asyncio, http.server, itertools, logging.handlers, multiprocessing.pool, queue, socket
import subprocess, sys, threading, time, warnings
multiprocessing.set_start_method("fork")
def start(target, *arguments):
    threading.Thread(target=target, args=arguments, daemon=True).start()
"""
UNFINISHED = """
warnings.simplefilter("ignore")
jobs, begun = queue.Queue(), threading.Semaphore(0)
def upload():
    begun.release()
    time.sleep(9)
def count():
    begun.release()
    n = 0
    while n < 10**6:
        time.sleep(0.01)
        n += 1
def consume():
    while True:
        job = jobs.get()
        begun.release()
        time.sleep(job)
def download(connection):
    begun.release()
    connection.recv(1)
def pooled():
    begun.release()
    time.sleep(9)
def save():
    ready.set()
    time.sleep(9)
def batches():
    yield 1
def dropping():
    doubled = map(abs, [1])
async def forgotten(): pass
async def held(): pass
async def dropped(): await asyncio.sleep(9)
async def pending(): await asyncio.sleep(9)
async def main(job):
    main.task = asyncio.create_task(job())
    await asyncio.sleep(0)
async def hasty():
    forgotten()
    asyncio.sleep(1)
    await main(dropped)

ready = multiprocessing.Event()
multiprocessing.Process(target=save, daemon=True).start()
ready.wait()
asyncio.run(hasty())
loop = asyncio.new_event_loop()
loop.run_until_complete(main(pending))
later = [held()]
batches()
dropping()
squares = (n * n for n in range(3))
texts = map(str, [1, 2])
jobs.put(9)
ends = socket.socketpair()
start(upload), start(count), start(consume), start(download, ends[0])
pool = multiprocessing.pool.ThreadPool(1)
pool.apply_async(pooled)
for _ in range(5):
    begun.acquire()
"""
IDLE = """
def heartbeat():
    while True:
        time.sleep(0.01)
def monitor():
    peak = 0
    while not stop.is_set():
        peak = max(peak, len(sys.modules))
        if peak > 10**9:
            break
        time.sleep(0.01)
def ticker():
    for _ in itertools.count():
        stop.wait(0.01)
def worker(jobs):
    while True:
        job = jobs.get()
        if job is None:
            break
def poller(jobs):
    while True:
        try:
            jobs.get_nowait()
        except queue.Empty:
            time.sleep(0.01)
def prefetcher(batches):
    for n in range(10**6):
        time.sleep(0.01)
        batches.put(n)
def follower(lines):
    for line in lines:
        print(line)
def watchdog():
    time.sleep(5 * MINUTE)
def server():
    http.server.HTTPServer(("127.0.0.1", 0), None).serve_forever()
def serving(jobs):
    while True:
        jobs.get()
async def beat():
    while True:
        await asyncio.sleep(0.01)
async def take(jobs):
    while True:
        await jobs.get()
async def job(): await asyncio.sleep(9)
async def main():
    main.tasks = [asyncio.create_task(one) for one in (beat(), take(asyncio.Queue()), job())]
    await asyncio.sleep(0)
    main.tasks[-1].cancel()
    job().close()

MINUTE, stop, ends = 60, threading.Event(), socket.socketpair()
multiprocessing.Process(target=serving, args=[multiprocessing.Queue()], daemon=True).start()
asyncio.run(main())
for target in (heartbeat, monitor, ticker, watchdog, server, asyncio.new_event_loop().run_forever):
    start(target)
start(worker, queue.Queue()), start(worker, queue.SimpleQueue()), start(poller, queue.Queue())
start(prefetcher, queue.Queue()), start(follower, ends[0].makefile()), start(time.sleep, 60)
logging.handlers.QueueListener(queue.Queue()).start()
timer = threading.Timer(5, print)
timer.daemon = True
timer.start()
pool = multiprocessing.pool.ThreadPool(2)
numbers, used, evens = map(abs, [1, 2]), (n for n in "ab"), filter(None, [1, 2])
list(numbers), next(used), next(evens), pool.map(abs, [1])
time.sleep(0.05)
"""


def found(sample):
    assert sample.status == "ok", sample.tail
    return {(one.kind, one.what) for one in sample.unfinished_work if one.seconds is None}


def test_each_kind_of_unfinished_work_is_noticed():
    expected = {
        Work.THREAD: ("upload", "count", "consume", "download", "pooled"),
        Work.CHILD: ("save",),
        Work.COROUTINE: ("forgotten", "sleep", "held"),
        Work.TASK: ("dropped", "pending"),
        Work.LAZY_RESULT: ("batches", "map", "squares", "texts"),
    }
    sample = run_once(START + UNFINISHED)
    assert found(sample) == {(kind, what) for kind, names in expected.items() for what in names}


def test_what_only_stands_by_is_no_work():
    assert found(run_once(START + IDLE)) == set()


def test_a_task_that_a_pool_drops_is_noticed_and_pythons_warning_keeps_its_place():
    code = "async def job(): pass\njob()\nwith multiprocessing.Pool(1) as pool:\n"
    sample = run_once(f"{START}{code}    pool.apply_async(time.sleep, [9])")
    assert found(sample) == {(Work.TASK, ""), (Work.COROUTINE, "job")}
    assert "slow.py:7: RuntimeWarning: coroutine 'job' was never awaited" in sample.stderr.head


def test_a_notebook_line_counts_if_it_is_reached_and_may_be_work():
    cells = [
        "%matplotlib inline\n!pip install -q numpy\n!nvidia-smi\n!python --version\nlen?",
        "%%capture\n%run -i train.py --token=abc\nif False:\n    !make",
        "%%bash\n# set up\npip install numpy",
        "%%sh\n./simulate",
        "%%html\n<b>results</b>",
    ]
    cells = [{"cell_type": "code", "source": code, "outputs": []} for code in cells]
    sample = run_once(source(write("book.ipynb", json.dumps({"cells": cells}))))
    assert found(sample) == {(Work.LEFT_OUT_LINE, "%run train.py"), (Work.LEFT_OUT_LINE, "%%sh")}


def test_a_crash_is_noticed_however_many_harmless_exceptions_came_before():
    lookups = "try:\n {}[0]\nexcept KeyError:\n pass\n" * 80
    code = f"""
from concurrent.futures import ThreadPoolExecutor
def step(n):
    if n < 300:
        raise StopIteration
    raise MemoryError
for n in range(301):
    try:
        step(n)
    except Exception:
        pass
with ThreadPoolExecutor(1) as pool:
    for _ in range(300):
        try:
            pool.submit(step, 0).result()
        except StopIteration:
            pass
    pool.submit(divmod, 1, 0)
threading.Thread(target=lambda: {{}}[0]).start()
for _ in range(210):
    subprocess.run("true")
subprocess.run([{sys.executable!r}, "-S", "-c", "raise SystemExit(3)"])
"""
    kinds = {one.kinds[0] for one in swallowed(run_once(START + lookups + code))}
    assert kinds == {"MemoryError", "ZeroDivisionError", "KeyError", "exit status 3"}


def test_a_file_that_the_code_would_make_is_told_from_its_input():
    names = ("tried", "asked", "method", "input", "config", "copied", "flagged")
    lay_out(dict.fromkeys(names, "1"))
    code = """
        import json, os, pathlib
        try:
            json.load(open("tried"))
        except OSError:
            json.dump(1, open("tried", "w"))
        def cached(path):
            if not os.path.exists(path):
                with open(path, mode="wb"): pass
            return open(path).read()
        def load(path):
            return open(path).read()
        CACHE = pathlib.Path("method")
        if not CACHE.is_file():
            CACHE.write_text("1")
        cached("asked"), load("input")
        CACHE.read_text()
        if os.path.exists("config"):
            open("config").read()
        for name in ["copied"]:
            os.path.exists(name) and open(name).read()
        for name in ["new"]:
            open(name, "w").close()
        if os.environ.get("PREPARE"):
            open("flagged", "w")
        open("flagged").read()
    """
    caches = {file.path for file in run_once(code).files if file.would_make}
    assert caches == {"tried", "asked", "method"}
