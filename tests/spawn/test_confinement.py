"""Each way out fails and ordinary work goes on, under new and old ABIs and as any user."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import textwrap
import uuid
from dataclasses import replace
from pathlib import Path

import landlockpy
import pytest
import seccompy
from making import OWN, alive, wait_until

from perfrepro import bundle
from perfrepro.environments.readable import readable
from perfrepro.spawn.kernel import this_kernel
from perfrepro.spawn.policy import Met, Policy
from perfrepro.spawn.start import run, start

NOBODY = 65534
DENIED = {
    "read": "open(secret).read()",
    "read through a link": "os.symlink(secret, 'link'); open('link').read()",
    "read through the root": "open(f'/proc/self/root{secret}').read()",
    "list": "os.listdir(outside)",
    "list shared memory": "os.listdir('/dev/shm')",
    "write": "open(secret, 'a')",
    "create": "open(f'{outside}/new', 'w')",
    "create in /tmp": "open(f'/tmp/{name}', 'w')",
    "remove": "os.remove(secret)",
    "move in": "os.rename(secret, 'mine')",
    "link in": "os.link(secret, 'mine')",
    "truncate": "os.truncate(shown, 0)",
    "truncate on opening": "os.open(shown, os.O_RDONLY | os.O_TRUNC)",
    "write what it may read": "open(shown, 'r+')",
    "change a mode": "os.chmod(secret, 0o777)",
    "change a mode through a link": "os.symlink(secret, 'mode'); os.chmod('mode', 0o777)",
    "change a mode by a descriptor": "os.fchmod(os.open(shown, os.O_RDONLY), 0o777)",
    "change a date": "os.utime(secret, (1, 1))",
    "change an owner": "os.chown(secret, os.getuid(), os.getgid())",
    "set an attribute": "os.setxattr(secret, 'user.mark', b'1')",
    "read the passwords": "open('/etc/shadow')",
    "tcp": "socket.create_connection(('127.0.0.1', port))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'.', ('127.0.0.1', port))",
    "ipv6": "socket.socket(socket.AF_INET6)",
    "unix socket": "socket.socket(socket.AF_UNIX).connect(f'{outside}/stream')",
    "unix socket through a link": "os.symlink(f'{outside}/stream', 's'); "
    "socket.socket(socket.AF_UNIX).connect('s')",
    "unix datagram": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'.', f'{outside}/gram')",
    "abstract socket": "socket.socket(socket.AF_UNIX).connect(chr(0) + name)",
    "signal": "os.kill(other, signal.SIGTERM)",
    "signal a group": "os.killpg(other, signal.SIGTERM)",
    "signal by a descriptor": "signal.pidfd_send_signal(os.pidfd_open(other), signal.SIGTERM)",
    "signal the keeper": "os.kill(os.getppid(), signal.SIGKILL)",
    "another's variables": "open(f'/proc/{other}/environ').read()",
    "another's memory": "open(f'/proc/{other}/mem', 'rb')",
    "another's limits": "resource.prlimit(other, resource.RLIMIT_NOFILE, (1, 1))",
    "another's priority": "os.setpriority(os.PRIO_PROCESS, other, 19)",
    "another's cores": "os.sched_setaffinity(other, os.sched_getaffinity(0))",
}
ALLOWED = {
    "read the system": "open('/etc/passwd').read(); os.listdir('/usr/lib'); open('/proc/cpuinfo')",
    "read what was allowed": "assert open(shown).read() == 'shown'",
    "own files": "os.makedirs('a/b'); open('a/b/c', 'w').write('abc'); os.truncate('a/b/c', 1); "
    "shutil.copy2('a/b/c', 'a/d'); shutil.move('a/d', 'e'); shutil.rmtree('a'); "
    "assert open('e').read() == 'a'",
    "own dates": "open('f', 'w'); os.utime('f', (5, 7)); assert os.path.getmtime('f') == 7",
    "own programs": "open('p', 'w').write('#!/bin/sh'); os.chmod('p', 0o755); "
    "subprocess.check_call('./p')",
    "a compiler": "subprocess.run(['cc', '-xc', '-'], input=b'int main(){return 7;}', check=True); "
    "assert subprocess.call('./a.out') == 7",
    "shared memory": "from multiprocessing.shared_memory import SharedMemory as S; "
    "s = S(create=True, size=9); t = S(s.name); s.buf[0] = 3; assert t.buf[0] == 3; s.unlink()",
    **{
        f"a pool by {how}": f"p = multiprocessing.get_context('{how}').Pool(1); "
        "assert p.map(abs, [-2]) == [2]; p.terminate()"
        for how in ("fork", "spawn", "forkserver")
    },
    "a manager": "m = multiprocessing.Manager(); assert m.dict(a=1)['a'] == 1; m.shutdown()",
    "asyncio": "import asyncio; asyncio.run(asyncio.sleep(0))",
    "signal its child": "c = subprocess.Popen(['sleep', '99']); c.kill(); assert c.wait() == -9",
    "signal its child's group": "c = subprocess.Popen(['sleep', '99'], start_new_session=True); "
    "os.killpg(c.pid, 9); assert c.wait() == -9",
    "its own cores": "os.sched_setaffinity(os.getpid(), os.sched_getaffinity(0))",
}
ATTEMPTS = """
import json, multiprocessing, os, resource, shutil, signal, socket, subprocess, sys
names, attempts = json.loads(sys.argv[1])
found = {}
for title, code in attempts.items():
    try:
        exec(code, {**globals(), **names})
        found[title] = "worked"
    except OSError as error:
        found[title] = repr(error)
print(json.dumps(found))
"""
# Starts them through the product, as whoever runs this.
DRIVER = """
import dataclasses, json, sys
code, abi, outside, arguments = json.loads(sys.argv[1])
sys.path.insert(0, code)
from perfrepro.environments.readable import readable
from perfrepro.model.environment import Environment
from perfrepro.spawn.kernel import this_kernel
from perfrepro.spawn.policy import Policy
from perfrepro.spawn.start import run
own = readable(Environment("own", sys.executable, locked=False))
kernel = dataclasses.replace(this_kernel(), landlock=min(abi, this_kernel().landlock))
policy = Policy(kernel, (f"{outside}/own",), (*own.paths, f"{outside}/shown"), own.listed)
variables = {"TMPDIR": policy.folders[0], "PATH": "/usr/bin:/bin"}
command = [sys.executable, *arguments]
done = run(command, variables=variables, folder=policy.folders[0], policy=policy)
print(done.stdout)
print(done.stderr, file=sys.stderr)
"""


@contextlib.contextmanager
def surroundings(as_user):
    """A user's files, sockets and process, and the names by which the attempts know them."""
    with contextlib.ExitStack() as stack:
        outside = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        name = uuid.uuid4().hex
        (outside / "own").mkdir()
        for file in ("secret", "shown"):
            (outside / file).write_text(file)
        for family, kind, address in (
            (socket.AF_UNIX, socket.SOCK_STREAM, f"{outside}/stream"),
            (socket.AF_UNIX, socket.SOCK_DGRAM, f"{outside}/gram"),
            (socket.AF_UNIX, socket.SOCK_STREAM, f"\0{name}"),
            (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
        ):
            server = stack.enter_context(socket.socket(family, kind))
            server.bind(address)
            if kind == socket.SOCK_STREAM:
                server.listen()
        for path in (outside, *outside.iterdir()) if as_user else ():
            os.chown(path, NOBODY, NOBODY)
        other = stack.enter_context(
            subprocess.Popen(["sleep", "999"], start_new_session=True, **as_user)
        )
        stack.callback(other.kill)
        names = {"outside": str(outside), "name": name, "port": server.getsockname()[1]}
        yield names | {"other": other.pid, **{n: str(outside / n) for n in ("secret", "shown")}}


@pytest.fixture(scope="module")
def public_code():
    """The product as a pack carries it, where any user can read it."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        for package in (bundle.PACKAGE, *landlockpy.__path__, *seccompy.__path__):
            shutil.copytree(package, Path(folder, Path(package).name))
        subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
        yield folder


@pytest.mark.parametrize("user", ["this user", "nobody"])
@pytest.mark.parametrize("abi", [99, 4, 1])
def test_each_way_out_fails_and_ordinary_work_goes_on(abi, user, public_code):
    if user == "nobody" and os.geteuid():
        pytest.skip("this user is not root either")
    as_user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if user == "nobody" else {}
    python = "/usr/bin/python3" if as_user else sys.executable
    with surroundings(as_user) as names:
        before = os.stat(names["secret"])
        attempts = ["-c", ATTEMPTS, json.dumps([names, DENIED | ALLOWED])]
        given = json.dumps([public_code, abi, names["outside"], attempts])
        done = subprocess.run(
            [python, "-Ic", DRIVER, given], cwd="/", capture_output=True, text=True, **as_user
        )
        assert done.stdout.strip(), done.stderr
        found = json.loads(done.stdout)
        assert [title for title in DENIED if found[title] == "worked"] == []
        assert {title: found[title] for title in ALLOWED if found[title] != "worked"} == {}
        assert os.stat(names["secret"]) == before and alive(names["other"])
        assert Path(names["shown"]).read_text() == "shown"


def test_each_way_out_is_open_without_the_sandbox():
    """So that no attempt fails for a reason of its own."""
    of_the_host = ("read the passwords", "ipv6", "another's memory", "set an attribute")
    for title in DENIED.keys() - {"signal the keeper", *of_the_host}:
        with surroundings({}) as names:
            command = [sys.executable, "-Sc", ATTEMPTS, json.dumps([names, {title: DENIED[title]}])]
            found = subprocess.check_output(command, cwd=f"{names['outside']}/own")
            Path("/tmp", names["name"]).unlink(missing_ok=True)
        assert json.loads(found) == {title: "worked"}


def confined(abi=99, **keys):
    own = readable(OWN)
    kernel = replace(this_kernel(), landlock=min(abi, this_kernel().landlock))
    policy = Policy(kernel, (os.getcwd(),), own.paths, own.listed, **keys)
    return {"policy": policy, "variables": {}}


def met_by(code, **keys):
    with start([sys.executable, "-c", textwrap.dedent(code)], **confined(**keys)) as started:
        started.communicate(timeout=120)
        return started.returncode, started.met()


@pytest.mark.parametrize("abi", [99, 4])
def test_the_network_can_be_allowed_while_the_users_sockets_stay_closed(abi):
    attempts = {title: DENIED[title] for title in ("tcp", "udp", "unix socket")}
    attempts["with a time limit"] = "socket.create_connection(('127.0.0.1', port), 60).send(b'.')"
    with surroundings({}) as names:
        command = [sys.executable, "-c", ATTEMPTS, json.dumps([names, attempts])]
        found = json.loads(run(command, **confined(abi, network=True)).stdout)
    assert [title for title in found if found[title] != "worked"] == ["unix socket"]


def test_the_keeper_tells_that_the_network_was_denied():
    assert met_by("import socket; socket.socket()") == (1, {Met.NETWORK})
    assert met_by("pass") == (0, set())


def test_too_many_processes_are_all_stopped():
    code = """
        import os, time
        for _ in range(60):
            if not os.fork():
                os.setsid()
                open(f"{os.getpid()}.pid", "w")
                break
        time.sleep(999)
    """
    assert met_by(code, most_tasks=30) == (137, {Met.TASKS})
    pids = [path.stem for path in Path().glob("*.pid")]
    assert pids and not any(map(alive, pids))


def test_too_much_memory_is_stopped():
    code = """
        import time
        held = []
        for _ in range(100):
            held.append(b"." * 50_000_000)
            time.sleep(0.01)
    """
    status, met = met_by(code, most_share=0.01)
    assert status == 137 and met & {Met.MEMORY, Met.DISK}


def test_nothing_outlives_a_command_that_is_given_up():
    code = "setsid sleep 999 & echo $! > pid.new; mv pid.new pid; wait"
    with start(["sh", "-c", code], variables=os.environ):
        wait_until(Path("pid").exists)
    assert not alive(Path("pid").read_text().strip())


def test_a_command_that_cannot_start_says_why():
    done = run(["/no/such/program"], variables={})
    assert done.returncode == 127 and "No such file" in done.stderr


def test_with_a_gpu_it_may_name_its_threads_as_cuda_does_and_not_change_the_kernel():
    attempts = {
        "name": "open(f'/proc/self/task/{os.getpid()}/comm', 'w').write('cuda')",
        "memfd": "os.write(os.memfd_create('cuda'), b'.')",
        "kernel": "os.open('/proc/sys/kernel/core_pattern', os.O_WRONLY)",
    }
    command = [sys.executable, "-c", ATTEMPTS, json.dumps([{}, attempts])]
    found = json.loads(run(command, **confined(gpu=True)).stdout)
    assert [title for title in found if found[title] == "worked"] == ["name", "memfd"]
