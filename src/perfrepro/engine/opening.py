"""Opens a recorder: takes a turn, and checks the environments on this node."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

from perfrepro.engine.host import machine
from perfrepro.engine.host.gpu import Gpu, find_gpus
from perfrepro.engine.host.turns import Turn
from perfrepro.engine.recorder import Recorder
from perfrepro.engine.scratch import scratch_folder
from perfrepro.environments import cache
from perfrepro.environments.system import require_system
from perfrepro.errors import BuildError
from perfrepro.model.case import Block
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.model.privacy import scrub


def _usable(environment: Environment, device: str, gpu: Gpu | None) -> Environment:
    """Checked again on the node that measures, which may not be the one that built it."""
    try:
        if environment.failure:
            raise BuildError(environment.failure)
        if device == "cuda" and gpu is None:
            raise BuildError("the device is cuda, but this node shows no NVIDIA GPU")
        if gpu:
            gpu.require(environment.cuda, environment.packages)
        if environment.locked:
            require_system()
        if not os.access(environment.interpreter, os.X_OK):
            raise BuildError(
                "this node cannot see its interpreter; on a cluster, set PERFREPRO_CACHE "
                "to a folder that all nodes share"
            )
    except BuildError as error:
        return replace(environment, failure=scrub(str(error)))
    return environment


@contextmanager
def open_recorder(
    block: Block, environments: dict[str, Environment], conditions: Conditions
) -> Iterator[Recorder]:
    """Holds a turn, and keeps the environments from being pruned."""
    with ExitStack() as stack:
        gpus = find_gpus() if conditions.device == "cuda" else []
        # Beyond the first, a GPU on which another program runs is not ours to take.
        gpus[1:] = [gpu for gpu in gpus[1:] if not gpu.processes()]
        threads = conditions.threads or machine.default_threads(next(iter(gpus), None))
        turn = stack.enter_context(closing(Turn(threads, gpus)))
        for environment in environments.values():
            if environment.locked and cache.is_built(environment.identity):
                stack.enter_context(cache.in_use(environment.identity))
        gpu = turn.gpu
        usable = {name: _usable(one, conditions.device, gpu) for name, one in environments.items()}
        yield Recorder(block, usable, conditions, stack.enter_context(scratch_folder()), turn)
