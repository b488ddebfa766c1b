"""Ordinary scripts. Each must do under perfrepro what it does under `python main.py`.

A value is `main.py`, or all files by name. Each works for about 0.3 s.
"""

SCRIPTS = {
    "argparse and its own name": """
        import argparse, os, sys, time
        parser = argparse.ArgumentParser()
        parser.add_argument("--size", default=3)
        time.sleep(0.3)
        print(parser.prog, sys.argv, __name__, __spec__, __package__, os.path.isabs(__file__))
        print(sys.path[0] == os.getcwd(), sys.modules["__main__"].parser is parser)
    """,
    "a spawned pool": """
        import multiprocessing, time
        def square(x):
            time.sleep(0.1)
            return x * x
        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(2) as pool:
                print(pool.map(square, range(6), chunksize=1))
    """,
    "a pool that is never shut down": """
        import pathlib, time
        from concurrent.futures import ProcessPoolExecutor
        def save():
            time.sleep(0.3)
            pathlib.Path("saved.txt").write_text("done")
        if __name__ == "__main__":
            pool = ProcessPoolExecutor(1)
            pool.submit(save)
    """,
    "an exit handler that pickles its own class": """
        import atexit, pickle, time
        class State:
            steps = 3
        @atexit.register
        def save():
            time.sleep(0.3)
            with open("state.pkl", "wb") as file:
                pickle.dump(State(), file)
            print("saved")
        atexit.unregister(atexit.register(lambda: print("never")))
    """,
    "a gzip file and a csv writer left open": """
        import csv, gzip, time
        rows = csv.writer(open("rows.csv", "w", newline=""))
        packed = gzip.GzipFile("rows.gz", "wb", mtime=0)
        for n in range(3):
            time.sleep(0.1)
            rows.writerow([n, n * n])
            packed.write(b"row")
    """,
    "a destructor that saves": """
        import time
        class Log:
            def __init__(self):
                self.file, self.sleep = open("log.txt", "w"), time.sleep
            def __del__(self):
                self.sleep(0.3)
                self.file.write("closed")
                self.file.close()
        log = Log()
    """,
    "a shell command in the background": """
        import os
        os.system("(sleep 0.3; echo late > late.txt) &")
    """,
    "a child that reads until its input closes": """
        import subprocess
        child = subprocess.Popen("sleep 0.3; sort > sorted.txt", shell=True, stdin=subprocess.PIPE)
        child.stdin.write(b"b\\na\\n")
    """,
    "a bare fork that ends with sys.exit": """
        import os, sys, time
        if os.fork() == 0:
            time.sleep(0.3)
            file = open("child.txt", "w")
            file.write("child")
            sys.exit(7)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """,
    "os._exit after its work": """
        import os, time
        time.sleep(0.3)
        print("result", 7, flush=True)
        os._exit(0)
    """,
    "an exit status of three": """
        import sys, time
        notes = open("notes.txt", "w")
        notes.write("until here")
        time.sleep(0.3)
        sys.exit(3)
    """,
    "a thread that outlives the main one": """
        import threading, time
        def later():
            threading.main_thread().join()
            time.sleep(0.3)
            print("after the main thread")
        threading.Thread(target=later).start()
        threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
    """,
    "a module of its own named like one of Python's": {
        "main.py": "import random, token\nprint(random.choice([1, 2]), token.VALUE)",
        "random.py": "import time\ntime.sleep(0.3)\ndef choice(items): return 'mine'",
        "token.py": "VALUE = 'mine too'",
    },
    "a package elsewhere, with relative imports": {
        "main.py": "import sys\nsys.path.append('src')\nimport model\nprint(model.SIZE)",
        "src/model/__init__.py": "'''Docs.'''\nfrom .table import SIZE\nprint(__doc__)",
        "src/model/table.py": """
            from __future__ import annotations
            import time
            try:
                import absent
            except ImportError:
                time.sleep(0.3)
            SIZE: Unknown = 4
        """,
    },
    "asyncio with a subprocess": """
        import asyncio
        async def main():
            child = await asyncio.create_subprocess_exec("sleep", "0.3")
            print(await asyncio.gather(child.wait(), asyncio.sleep(0.1, "slept")))
        asyncio.run(main())
    """,
    "a manager and shared memory": """
        import multiprocessing, time
        from multiprocessing import shared_memory
        if __name__ == "__main__":
            memory = shared_memory.SharedMemory(create=True, size=8)
            with multiprocessing.Manager() as manager:
                seen = manager.list([1, 2])
                time.sleep(0.3)
                print(list(seen), memory.size)
            memory.unlink()
    """,
    "unittest.main with mocks of open and time": """
        import sys, time, unittest
        from unittest import mock
        class Checks(unittest.TestCase):
            def test_reading(self):
                time.sleep(0.3)
                with mock.patch("builtins.open", mock.mock_open(read_data="x")):
                    print(open("absent").read())
        mock.patch("time.perf_counter", lambda: 0.0).start()
        unittest.main(testRunner=unittest.TextTestRunner(stream=open("/dev/null", "w")))
    """,
    "a change of folder, and a redirected descriptor": """
        import os, shutil, sys, time
        os.makedirs("out/old")
        os.chdir("out")
        shutil.rmtree("old")
        print(shutil.rmtree.avoids_symlink_attacks, sys.stdout.encoding, sys.stdout.fileno())
        sys.stdout.flush()
        os.dup2(os.open("all.log", os.O_WRONLY | os.O_CREAT), 1)
        time.sleep(0.3)
        sys.stdout.buffer.write("größe".encode())
    """,
    "an alarm, a profiler and its own source": """
        import cProfile, inspect, signal, time, traceback
        def work():
            try:
                time.sleep(5)
            except TimeoutError as error:
                print([f.lineno for f in traceback.extract_tb(error.__traceback__)])
        def ring(*_):
            raise TimeoutError
        signal.signal(signal.SIGALRM, ring)
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        cProfile.run("work()", "/dev/null")
        print(inspect.getsource(ring))
    """,
    "a database, buffered logging and a deprecation": """
        import logging.handlers, sqlite3, time, warnings
        target = logging.FileHandler("run.log")
        logging.getLogger().addHandler(logging.handlers.MemoryHandler(100, target=target))
        logging.warning("kept until the end")
        warnings.warn("old", DeprecationWarning)
        with sqlite3.connect("results.db") as base:
            base.execute("create table if not exists results (x)")
        time.sleep(0.3)
        print(sorted(name for name in globals() if not name.startswith("__")))
    """,
}
