"""The environment variables that a sample gets: an allowlist, so that no token reaches it."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from perfrepro.model.environment import Environment

# These can change a result, so they go into the journal's key and into the report.
_ALLOWED = (
    *("KERAS_*", "XLA_*", "JAX_*", "TF_*", "TORCH*", "PYTORCH_*", "TRITON_*", "ATEN_*"),
    *("CUDA_*", "CUDNN_*", "CUBLAS_*", "NVIDIA_TF32_OVERRIDE", "NCCL_*"),
    *("OMP_*", "GOMP_*", "KMP_*", "MKL_*", "OPENBLAS_*", "ONEDNN_*", "DNNL_*", "MALLOC_*"),
    *("LD_LIBRARY_PATH", "LD_PRELOAD"),
)
_SECRET = re.compile(r"TOKEN|KEY|SECRET|PASSW|CREDENTIAL|AUTH|^TF_(VAR|CLI)_")
_THREADS = (
    *("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"),
    *("TF_NUM_INTRAOP_THREADS", "TORCHINDUCTOR_COMPILE_THREADS"),
)
_CACHES = {
    "TMPDIR": "",
    "TORCHINDUCTOR_CACHE_DIR": "inductor",
    "TRITON_CACHE_DIR": "triton",
    "CUDA_CACHE_PATH": "cuda",
    "KERAS_HOME": "keras",  # the user's keras.json must not choose the backend or the precision
}
# JAX has no cache folder unless given one, and a shared one would make cold samples warm.
_OURS = {*_THREADS, *_CACHES, "JAX_COMPILATION_CACHE_DIR", "CUDA_VISIBLE_DEVICES", "JAX_PLATFORMS"}


def inherited(extra: Sequence[str]) -> dict[str, str]:
    """`extra` are the user's own names or patterns."""
    return {
        name: value
        for name, value in sorted(os.environ.items())
        if name not in _OURS
        and (
            name in extra
            or (
                any(fnmatchcase(name, pattern) for pattern in (*_ALLOWED, *extra))
                and not _SECRET.search(name)
            )
        )
    }


def shown(variables: dict[str, str]) -> dict[str, str]:
    """For a report that gets posted: without paths, and without what may be a secret."""
    return {
        name: "(set)" if "/" in value or _SECRET.search(name) else value
        for name, value in variables.items()
    }


def for_sample(
    environment: Environment, threads: int, gpu_uuid: str | None, cache: Path
) -> dict[str, str]:
    tools = Path(environment.interpreter).parent
    variables = {
        "HOME": str(Path.home()),
        "LANG": "C.UTF-8",
        "PYTHONUNBUFFERED": "1",  # or the end of a killed sample's output would be lost
        "PATH": f"{tools}:{os.environ.get('PATH', os.defpath)}",
        # By UUID, so that CUDA and NVML cannot mean different GPUs.
        "CUDA_VISIBLE_DEVICES": gpu_uuid or "",
        **dict.fromkeys(_THREADS, str(threads)),
        **{name: str(cache / folder) for name, folder in _CACHES.items()},
    }
    if gpu_uuid is None:
        variables["JAX_PLATFORMS"] = "cpu"
    if environment.locked:
        variables |= {"PYTHONNOUSERSITE": "1", "PATH": f"{tools}:/usr/bin:/bin"}
    else:
        variables |= {n: os.environ[n] for n in ("PYTHONPATH", "CC", "CXX") if n in os.environ}
    return variables
