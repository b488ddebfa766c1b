"""A small package with a C extension: its git history, and its wheels on a local index.

1.0 is fast. A merged branch makes 2.0 call `tidy` 30 times as often, and a commit mends that for
3.0. In 4.0 the C function `grind` does 30 times the work.
"""

import os
import subprocess
from pathlib import Path

from making import write

# By the stable ABI, declared here so that no Python's headers are needed.
C = """
typedef struct { const char *name; void *call; int flags; const char *doc; } Method;
typedef struct {
    long count; void *type, *init; long index; void *copy;
    const char *name, *doc; long size; Method *methods; void *slots[4];
} Module;
void *PyModule_Create2(Module *, int), *PyLong_FromLong(long);
long PyLong_AsLong(void *);

__attribute__((noinline)) static long grind(long turns) {
    volatile long sum = 0;
    for (long turn = 0; turn < turns * FACTOR; turn++)
        sum += turn % 7;
    return turns;
}

static void *crunch(void *module, void *turns) {
    return PyLong_FromLong(grind(PyLong_AsLong(turns)) + 1);
}

static Method methods[] = {{"crunch", crunch, 8}, {0}};
static Module module = {1, .name = "_gears", .size = -1, .methods = methods};
void *PyInit__gears(void) { return PyModule_Create2(&module, 3); }
"""
CORE = """{head}from gear._gears import crunch
from gear.version import VERSION


def tidy(rows):
    return [row + 1 for row in rows]


def work():
    for _ in range({turns}):
        rows = tidy(range(300))
    return crunch(1_000_000) + len(rows)
"""
SCRIPT = """
import time
import gear
start = time.perf_counter()
result = gear.work()
print("work", time.perf_counter() - start)
"""
ADDRESS = "https://github.com/example/gear"


def extension(path, factor=1, *options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    words = ["cc", "-O1", "-shared", "-fPIC", "-xc", "-", "-o", path, *options]
    subprocess.run(words, input=C.replace("FACTOR", str(factor)), text=True, check=True)
    return Path(path)


class Library:
    def __init__(self, folder):
        self.folder, self.commits, self._wheels = Path(folder), {}, {}
        self.folder.mkdir()
        self.git("init", "--initial-branch=main")
        write(self.folder / "src/gear/__init__.py", "from gear.core import work\n")
        write(self.folder / ".gitignore", "version.py\n")
        self._factor, self._turns, self._head = 1, 400, ""
        self._commit("Begin")
        self._release("1.0")
        self._commit("Say what it is", head="# Gears.\n")
        self._commit("Break the import", head="import missing_gear\n")
        self._commit("Mend the import", head="# Gears!\n")
        self.git("checkout", "-b", "topic")
        self._commit("Prepare", head="# Ready.\n")
        self._commit("Tidy more often, says @someone", turns=12_000)
        self.git("checkout", "main")
        subject = "Merge pull request #12 from someone/topic\n\nTidier rows"
        self.git("merge", "--no-ff", "topic", "-m", subject)
        self._commit("Reword", head="# Wheels.\n")
        self._release("2.0")
        self._commit("Tidy less (#15)", turns=400)
        self._commit("Reword again", head="# Cogs.\n")
        self._release("3.0")
        self._commit("Grind finer", factor=30)
        self._commit("Reword once more", head="# Teeth.\n")
        self._release("4.0")

    def git(self, *words):
        who = {
            f"GIT_{role}_{key}": "a@b"
            for role in ("AUTHOR", "COMMITTER")
            for key in ("NAME", "EMAIL")
        }
        variables = os.environ | who | {"GIT_CONFIG_GLOBAL": "/dev/null"}
        command = ["git", "-C", self.folder, *words]
        return subprocess.run(
            command, env=variables, check=True, capture_output=True, text=True
        ).stdout.strip()

    def _commit(self, subject, **changes):
        vars(self).update({f"_{name}": value for name, value in changes.items()})
        write(self.folder / "src/gear/core.py", CORE.format(head=self._head, turns=self._turns))
        write(self.folder / "src/gear/gears.c", C.replace("FACTOR", str(self._factor)))
        self.git("add", ".")
        self.git("commit", "-m", subject)
        self.commits[subject] = self.git("rev-parse", "HEAD")

    def _release(self, version):
        """On a side branch, with a file that only its build makes."""
        self.git("checkout", "--detach")
        self.git("commit", "--allow-empty", "-m", f"Release {version}")
        self.git("tag", f"v{version}")
        files = {f"gear/{one.name}": one.read_text() for one in self.folder.glob("src/gear/*.py")}
        built = extension(self.folder.parent / "built.so", self._factor).read_bytes()
        made = {"gear/version.py": f"VERSION = {version!r}\n", "gear/_gears.abi3.so": built}
        self._wheels[version] = files | made
        self.git("checkout", "main")

    def publish(self, index, *versions, address=ADDRESS, like=None):
        for version in versions:
            index.add(
                "gear",
                version,
                f"2024-0{version[0]}-01",
                code=None,
                tag="cp38-abi3-manylinux2014_x86_64",
                files=self._wheels[like or version],
                fields=f"Project-URL: Source Code, {address}\n",
            )
