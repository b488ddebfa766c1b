"""The files that a confined process can reach, enforced by Landlock."""

import contextlib
import glob
import os
from collections.abc import Iterable, Iterator

from landlockpy import AccessFS, AccessNet, Ruleset, Scope
from landlockpy.flags import fs_for_abi, scope_for_abi

from perfrepro.spawn.policy import SHARED_MEMORY, Policy
from perfrepro.spawn.procfs import system_file

# By name, since containers keep users' work under /usr/src and /opt, and /etc holds passwords.
_SYSTEM = (
    *("/proc", "/sys", "/nix/store", "/gnu/store", "/usr/*-linux-gnu", "/var/cache/fontconfig"),
    *(
        f"{prefix}/{name}"
        for prefix in ("", "/usr", "/usr/local")
        for name in ("bin", "sbin", "lib*", "include", "share")
    ),
    *(
        f"{prefix}/{name}"
        for prefix in ("/opt", "/usr/local")
        for name in ("cuda*", "nvidia", "intel", "rh", "hpcx")
    ),
    *("/etc/ld.so.*", "/etc/alternatives", "/etc/python3*", "/etc/fonts", "/etc/matplotlibrc"),
    *("/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/*-release", "/etc/*_version"),
    *("/etc/localtime", "/etc/timezone", "/etc/locale.*", "/etc/nvidia", "/etc/OpenCL"),
    *("/etc/host*", "/etc/resolv.conf", "/etc/gai.conf", "/etc/services", "/etc/protocols"),
    *("/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/crypto-policies"),
    *("/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/openssl.cnf"),
    *(
        "/etc/mime.types",
        "/etc/*/mime.types",
        "/etc/*/conf/mime.types",
        "/usr/local/etc/mime.types",
    ),
)
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
_GPU = ("/dev/nvidia*", "/dev/dxg")

_READ = AccessFS.READ_FILE | AccessFS.READ_DIR | AccessFS.EXECUTE
_CHANGE = AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
_DEVICE = _CHANGE | AccessFS.IOCTL_DEV | AccessFS.READ_DIR
_OWN = ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK | AccessFS.IOCTL_DEV)
# Others keep things there too. Their names are random, so it cannot be listed.
_SHARED = _CHANGE | AccessFS.MAKE_REG | AccessFS.REMOVE_FILE
_OF_A_FILE = _CHANGE | AccessFS.EXECUTE | AccessFS.IOCTL_DEV


def _matching(patterns: Iterable[str]) -> list[str]:
    return [path for pattern in patterns for path in glob.glob(pattern)]


def _library_folders() -> list[str]:
    lines = (system_file(file).splitlines() for file in glob.glob("/etc/ld.so.conf.d/*.conf"))
    return [line.strip() for some in lines for line in some if line.startswith("/")]


def _thread_names() -> str:
    """CUDA names its threads. Where /proc would let it change the kernel, only the worker may."""
    return "/proc/self/task" if os.access("/proc/sys/kernel/core_pattern", os.W_OK) else "/proc"


def rules(policy: Policy) -> Iterator[tuple[str, AccessFS]]:
    for paths, rights in (
        ([*_matching(_SYSTEM), *_library_folders(), *policy.read], _READ),
        (["/usr", "/etc", *policy.listed], AccessFS.READ_DIR),
        (_DEVICES, _DEVICE),
        ([SHARED_MEMORY], _SHARED),
        (policy.written, _CHANGE),
        (policy.folders, _OWN),
    ):
        yield from ((path, rights) for path in paths)
    if policy.gpu:
        yield from ((path, _DEVICE) for path in _matching(_GPU))
        yield _thread_names(), _CHANGE


def restrict(policy: Policy) -> None:
    """Landlock also keeps it from the memory, variables and open files of other processes."""
    abi = policy.kernel.landlock
    with Ruleset(
        handled_fs=fs_for_abi(abi),
        handled_net=AccessNet.NONE,  # the filter closes every protocol, under any ABI
        scoped=scope_for_abi(abi) & (Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET),
    ) as ruleset:
        for path, rights in rules(policy):
            with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                ruleset.allow_path(path, rights if os.path.isdir(path) else rights & _OF_A_FILE)
        ruleset.restrict()
