"""The environment variables that a sample gets.

The user's own scripts see the shell's, less secrets. A case may come from a stranger, and sees only
an allowlist.
"""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path

from perfrepro.environments.system import glibc_minor
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.model.secrets import is_secret, secrets_of

# These can change a result, so the report lists them.
_ALLOWED = (
    *("KERAS_*", "XLA_*", "JAX_*", "TF_*", "TORCH*", "PYTORCH_*", "TRITON_*", "ATEN_*"),
    *("CUDA_*", "CUDNN_*", "CUBLAS_*", "NVIDIA_TF32_OVERRIDE", "NCCL_*"),
    *("OMP_*", "GOMP_*", "KMP_*", "MKL_*", "OPENBLAS_*", "ONEDNN_*", "DNNL_*", "MALLOC_*"),
    *("LD_LIBRARY_PATH", "LD_PRELOAD"),
)
_SURELY_SECRET = re.compile(r"API|ACCESS|PRIVATE|SECRET|PASS|CRED|AUTH|TOKEN$|PWD|PAT$", re.I)
_SHORTEST_SECRET = 12
_THREADS = (
    *("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"),
    *("TF_NUM_INTRAOP_THREADS", "TORCHINDUCTOR_COMPILE_THREADS"),
)
_REFUSES_STACKS = 41  # glibc's minor version
_MOST_COMPILERS = 32  # torch's own limit
_CACHES = {
    "TMPDIR": "",
    "TORCHINDUCTOR_CACHE_DIR": "inductor",
    "TRITON_CACHE_DIR": "triton",
    "CUDA_CACHE_PATH": "cuda",
}
# JAX has no cache folder unless given one, and a shared one would make cold samples warm.
_OURS = {*_CACHES, "JAX_COMPILATION_CACHE_DIR", "CUDA_VISIBLE_DEVICES", "JAX_PLATFORMS"}
_OF_AN_INTERPRETER = ("PYTHONPATH", "CC", "CXX")
# These differ from terminal to terminal, and must not keep a run from being resumed in another.
_OF_THE_SESSION = re.compile(
    r"_|OLDPWD|SHLVL|STY|WINDOW\w*|DISPLAY|COLUMNS|LINES|HOSTNAME|GPG_TTY|INVOCATION_ID|JOURNAL_STREAM"
    r"|(TERM|SSH|TMUX|XDG_SESSION|DBUS|VSCODE|GNOME|KONSOLE|KITTY|WT|WSL|SLURMD?|SRUN|PBS|PMIX?)(_\w+)?"
)
_COMMON = re.compile(r"PWD|HOME|PATH|SHELL|USER|LOGNAME|LANG|LC_\w+|PYTHON\w+")


def _for_the_loader(environment: Environment, given: dict[str, str]) -> dict[str, str]:
    found = {}
    # The shell's path may be the only way to the driver, so it stays, behind the lock's libraries.
    if path := given.get("LD_LIBRARY_PATH"):
        packages = environment.prefix / f"lib/python{environment.minor}/site-packages"
        own = sorted([*packages.glob("nvidia/*/lib"), *packages.glob("torch/lib")])
        found["LD_LIBRARY_PATH"] = ":".join([*map(str, own), path])
    # Old wheels of jaxlib and others ask for an executable stack, which glibc once just gave them.
    if glibc_minor() >= _REFUSES_STACKS:
        tunables = (given.get("GLIBC_TUNABLES"), "glibc.rtld.execstack=2")
        found["GLIBC_TUNABLES"] = ":".join(filter(None, tunables))
    return found


class Variables:
    def __init__(self, conditions: Conditions, whole_shell: bool) -> None:
        self._whole_shell, asked = whole_shell, conditions.pass_variables
        # The thread count is a setting, except that a script without one keeps the shell's.
        self._sets_threads = bool(conditions.threads) or not whole_shell
        ours = _OURS | {*_THREADS * self._sets_threads} | (set() if whole_shell else {"KERAS_HOME"})
        shell = {name: value for name, value in sorted(os.environ.items()) if name not in ours}
        self._held_back = {n for n, v in shell.items() if n not in asked and is_secret(n, v)}
        shell = {name: value for name, value in shell.items() if name not in self._held_back}
        self._listed = {
            name: value
            for name, value in shell.items()
            if any(fnmatchcase(name, pattern) for pattern in (*_ALLOWED, *asked))
            and name not in (*_THREADS, "KERAS_HOME")
        }
        self._passed = shell if whole_shell else self._listed
        self._of_interpreter = {n: os.environ[n] for n in _OF_AN_INTERPRETER if n in os.environ}

    def identity(self, locked: bool) -> dict[str, str]:
        """What a stored sample must have seen too."""
        seen = self._passed | ({} if locked else self._of_interpreter)
        return {name: value for name, value in seen.items() if not _OF_THE_SESSION.fullmatch(name)}

    @property
    def shown(self) -> dict[str, str]:
        """For a report that gets posted: without paths, and without what may be a secret."""
        return {
            name: "(set)" if "/" in value or secrets_of({name: value}) else value
            for name, value in self._listed.items()
        }

    @property
    def secrets(self) -> set[str]:
        """Those that the user passed on by name."""
        return secrets_of({n: value for n, value in self._passed.items() if is_secret(n, value)})

    def concealed(self, text: str) -> str:
        """A script's last words may quote values that the report does not list."""
        shown = self.shown
        for name, value in sorted(self._passed.items(), key=lambda entry: -len(entry[1])):
            if len(value) > 5 and shown.get(name) != value and not _COMMON.fullmatch(name):
                text = re.sub(
                    rf"(?<!\w){re.escape(value)}(?!\w|\.py)", "$" + re.sub(r"\W", "", name), text
                )
        return text

    @property
    def withheld(self) -> dict[str, bool]:
        """What a script would have seen under Python, and whether each is surely a secret."""
        return {
            name: bool(_SURELY_SECRET.search(name)) or len(os.environ[name]) >= _SHORTEST_SECRET
            for name in sorted(self._held_back if self._whole_shell else ())
        }

    def held_back_in(self, error: str) -> str | None:
        return min(self._held_back.intersection(re.findall(r"\w+", error)), default=None)

    def presets(self, threads: int) -> dict[str, str]:
        """The variables of least rank, so that any which the code sets itself takes effect."""
        names = ("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS")
        return dict.fromkeys(names * self._sets_threads, str(threads))

    def for_sample(
        self,
        environment: Environment,
        threads: int,
        gpu_uuid: str | None,
        cache: Path,
        driver: Path | None,
    ) -> dict[str, str]:
        path = os.environ.get("PATH", os.defpath)
        variables = dict(self._passed)
        if not self._whole_shell:
            path = "/usr/bin:/bin:/usr/sbin:/sbin" if environment.locked else path
            variables |= {} if environment.locked else self._of_interpreter
            # The user's keras.json must not choose a case's backend or precision.
            variables |= {
                "HOME": str(Path.home()),
                "LANG": "C.UTF-8",
                "KERAS_HOME": f"{cache}/keras",
            }
        if environment.locked:
            variables["PYTHONNOUSERSITE"] = "1"
            variables.pop("PYTHONHOME", None)
            variables |= _for_the_loader(environment, variables)
            if driver and gpu_uuid:
                path = f"{driver}:{path}"
                variables.setdefault("TRITON_LIBCUDA_PATH", str(driver))
        if self._sets_threads:
            variables["TORCHINDUCTOR_COMPILE_THREADS"] = str(min(threads, _MOST_COMPILERS))
        if gpu_uuid is None:
            variables["JAX_PLATFORMS"] = "cpu"
        return variables | {
            "PATH": f"{Path(environment.interpreter).parent}:{path}",
            # By UUID, so that CUDA and NVML cannot mean different GPUs.
            "CUDA_VISIBLE_DEVICES": gpu_uuid or "",
            **{name: str(cache / folder) for name, folder in _CACHES.items()},
        }
