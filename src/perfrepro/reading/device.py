"""Whether an issue is about a GPU."""

import re

from perfrepro.judge.stopwatches.speed_words import PACE
from perfrepro.reading.issue import Issue
from perfrepro.reading.said import sentences

_ASKS = re.compile(r"""\.cuda\(\)|["']cuda(?::\d)?["']|devices\(["']gpu|["']/GPU:""")
_MODEL = (
    r"\b(?:[AHVBP][12]00|[GR]TX ?A?\d+|Tesla|GeForce|Quadro|T4|L40?S?|A10G?|MI\d{3}X?|TPU ?v\d)\b"
)
_GPU = re.compile(rf"(?i:\b(?:gpus?|cuda|cudnn|cublas|rocm|tpus?|mps|triton|nvidia)\b)|{_MODEL}")
_CPU = re.compile(r"\bcpus?\b", re.I)
_PASTED = re.compile(rf"{_MODEL}|CudaDevice|cuda\(id=|NVIDIA-SMI|(?i:device:gpu:0|platform: *gpu)")
_CHOOSES_ITSELF = re.compile(r"\b(?:import|from) +(?:jax|tensorflow|keras)")


def _without_comments(code: str) -> str:
    return re.sub(r"(?m)#.*", "", code)


def needs_gpu(issue: Issue, code: str) -> bool:
    """Whether the code cannot run without one."""
    code = _without_comments(code)
    is_about_cpu = _CPU.search(issue.title) and not _GPU.search(issue.title)
    return bool(_ASKS.search(code) and "is_available" not in code and not is_about_cpu)


def was_on_gpu(issue: Issue, code: str) -> bool:
    """Whether the reporter may have seen it on a GPU alone. In doubt, a CPU must not refute it."""
    complaints = " ".join(text for text in sentences(issue.prose) if PACE.search(text))
    for said in (issue.title, complaints):
        if _GPU.search(said) or _CPU.search(said):
            return bool(_GPU.search(said))
    code = _without_comments(code)
    if re.search(r"cuda|\bmps\b|/GPU:", code):
        return not re.search(r"(?i)cuda available: *(?:false|no)", issue.text)
    is_held_to_cpu = re.search(r"""(?i)platform(?:s|_name)["']\]?\s*[=,]\s*["']cpu""", code)
    told = _PASTED.search(issue.text) or re.search(
        r"(?i)\bon (?:an? |the |my )?[gt]pu", issue.prose
    )
    return bool(_CHOOSES_ITSELF.search(code) and told and not is_held_to_cpu)
