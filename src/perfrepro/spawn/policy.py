"""What a confined process may do, and what this host's kernel can enforce of that."""

from dataclasses import dataclass
from enum import Enum

# The Landlock ABIs from which it guards these itself. Before, the keeper does.
TRUNCATING_ABI, SIGNALS_ABI, SOCKETS_ABI = 3, 6, 9
SHARED_MEMORY = "/dev/shm"
MOST_TASKS = 4096  # processes and threads; a large machine gets `TASKS_PER_CORE` if that is more
TASKS_PER_CORE = 64
MOST_SHARE = 0.8  # of the memory, and of the disk, that is free when it starts


class Met(str, Enum):
    """What a confined process ran into, as its keeper saw it."""

    NETWORK = "network"
    TASKS = "tasks"
    MEMORY = "memory"
    DISK = "disk"


@dataclass(frozen=True)
class Kernel:
    landlock: int  # its ABI, or 0 without it
    filters: bool  # seccomp's
    supervises: bool  # a filter can hand a call to the keeper


@dataclass(frozen=True)
class Policy:
    """Paths are absolute, and a folder stands for all that it holds. The system can be read."""

    kernel: Kernel
    folders: tuple[str, ...]  # its own, in which it may do anything
    read: tuple[str, ...] = ()
    listed: tuple[str, ...] = ()  # folders of which it sees only the names
    written: tuple[str, ...] = ()  # files that it may change, but not replace
    network: bool = False
    gpu: bool = False
    most_tasks: int = MOST_TASKS
    most_share: float = MOST_SHARE
