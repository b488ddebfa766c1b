"""The process that stays behind a command, and sees to it that nothing of it outlives the run.

It runs by its path, outside any sandbox. Its lifeline is a socket from the run, which closes when
the run gives up on the command or dies, even by SIGKILL. Every sample waits for its start, so it
imports little.
"""

import _thread
import ctypes
import marshal
import os
import resource
import signal
import sys
import time

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_NOT_STARTED = 127  # as a shell has it
_prctl = ctypes.CDLL(None).prctl


def _kill(pid: int) -> None:
    try:
        os.kill(pid, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        return


def _stop_with_the_run(lifeline: int, worker: int) -> None:
    try:
        os.read(lifeline, 1)
    finally:
        _kill(worker)


def _kill_the_rest() -> None:
    """Orphans come to the keeper, also those that left the group; each death may bring more."""
    try:
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            from perfrepro.spawn.process_tree import process_tree

            left = process_tree([os.getpid()])[1:]
            # A group dies at one stroke, however fast it forks.
            for group in {process.group for process in left} - {os.getpgrp()}:
                _kill(-group)
            for process in left:
                _kill(process.pid)
            os.wait()
    except ChildProcessError:
        return


def _tell_peak(lifeline: int) -> None:
    """The kernel starts the keeper's own peak at that of the run, which would pass for theirs."""
    try:
        os.write(lifeline, b"%d " % resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
    except OSError:
        return  # the run is gone


def _become(command: list[str], variables: dict[str, str]) -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # which Python ignores
        signal.signal(number, signal.SIG_DFL)
    if "PERFREPRO_AT" in variables:  # `probe/startup.py` times the interpreter's start
        variables["PERFREPRO_AT"] = repr(time.monotonic())
    os.execvpe(command[0], command, variables)


def main(request_file: int, lifeline: int) -> int:
    with open(request_file, "rb") as file:
        request = marshal.load(file)
    sys.path += [os.path.dirname(os.path.dirname(os.path.dirname(__file__)))]
    sys.path += request["search_path"]
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        if descriptor > 2 and os.path.lexists(f"/proc/self/fd/{descriptor}"):
            os.set_inheritable(descriptor, False)
    guard = None
    if request["policy"]:
        from perfrepro.spawn.guard import Guard

        guard = Guard(request["policy"], lifeline)
    _prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    worker = os.fork()
    if not worker:
        try:
            _prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)
            if guard:
                guard.confine_this_process()
            _become(request["command"], request["variables"])
        except Exception as error:
            print(f"{request['command'][0]} cannot be started: {error}", file=sys.stderr)
        finally:
            os._exit(_NOT_STARTED)
    signal.signal(signal.SIGTERM, lambda *_: _kill(worker))
    _thread.start_new_thread(_stop_with_the_run, (lifeline, worker))
    if guard:
        guard.watch(worker, lambda: _kill(worker))
    pid = status = 0
    while pid != worker:
        pid, status = os.wait()
    _kill_the_rest()
    _tell_peak(lifeline)
    return 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


if __name__ == "__main__":
    os._exit(main(*map(int, sys.argv[1:])))
