"""Reads versions out of whatever people paste. Nothing else of a paste is ever used."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

from packaging.version import InvalidVersion, Version

from perfrepro.environments import installs
from perfrepro.model.environment import CUDA_PACKAGES

LIMIT_MB = 10
_LONGEST_LINE = 2000
_LONGEST_LOG_LINE = 20_000  # pip lists all that it installed in one
_NAME = r"[A-Za-z0-9_][\w.-]{0,60}"
# Short parts, so that a printed time such as `torch: 3.9746` is no version.
_VERSION = (
    r"\d{1,4}\.\d{1,2}(?!\d)(?:\.\d{1,9}){0,3}(?:[.-]?(?:a|b|rc|dev|post)\d*)*(?:\+\w[\w.]*\w)?"
)
_ALIASES = {"pytorch": "torch", "tf": "tensorflow", "sklearn": "scikit-learn"}
# A name in a sentence or before a colon counts only if it is one of these.
WELL_KNOWN = frozenset(
    """torch torchvision torchaudio triton jax jaxlib flax optax equinox diffrax chex dm-haiku
    numpyro keras tf-keras tensorflow tensorflow-cpu tensorflow-probability numpy scipy pandas
    scikit-learn scikit-image matplotlib pillow tqdm einops opt-einsum numba transformers
    accelerate safetensors datasets diffusers tokenizers huggingface-hub timm lightning
    pytorch-lightning onnx onnxruntime xformers psutil pyyaml opencv-python-headless""".split()  # noqa: SIM905
)
_NO_PACKAGES = ("pip", "cuda", "cudnn", "gcc", "clang", "ubuntu", "version")
# `pip list --format json`, and the lock files of poetry and uv.
_RECORD = re.compile(rf'name"? ?[:=] ?"({_NAME})",?\s{{0,9}}"?version"? ?[:=] ?"([\w.+!]{{1,60}})"')
_TABLE_HEADER = re.compile(r"#?\s*(package|name)\s+version\b", re.I)
_MENTION = re.compile(
    r"(?<![\w./-])([A-Za-z][\w-]{0,40})(?:\[\w+\])?[ =:(-]{0,3}(?:versions?:? (?:is )?)?"
    rf"v?({_VERSION})(?!\.?\d| ?(?:[mµu]?s|x|times|sec\w*)\b)",
    re.I,
)
_DENIED = re.compile(r"(?:not|n't|without) (?:(?:use|using|have|installed) )?$", re.I)

# How much a source is trusted: what the framework says of itself, over a list, over a sentence.
_LABELLED, _LISTED, _PROSE = 0, 1, 2
_Found = tuple[int, str, str | None]


@dataclass(frozen=True)
class Paste:
    """`cuda` is what the framework was built for. A package without a version was only named."""

    python: str | None = None
    cuda: str | None = None
    packages: dict[str, str | None] = field(default_factory=dict)


def normal_name(name: str) -> str:
    name = re.sub(r"[-_.]+", "-", name).lower()
    return _ALIASES.get(name, name)


def _version(text: str) -> str | None:
    try:
        Version(text)
    except InvalidVersion:
        return None
    return text.lower().removeprefix("v")


def _plain(line: str) -> str:
    """Without Markdown's quotes, bullets, emphasis and table bars."""
    line = line[:_LONGEST_LINE].replace("\xa0", " ").replace("\\_", "_").strip()
    line = re.sub(r"^(?:>\s*)*(?:[-*+•]\s+)?(?:\[(?:pip3?|conda|uv)\]\s*)?", "", line)
    return " ".join(re.sub(r"\*\*|`|\||\(!\)|</?(?:code|pre|b|br|p)>", " ", line).split())


def _requirement(line: str) -> Iterator[_Found]:
    """A line of `pip freeze`, or of a conda export."""
    pinned = re.fullmatch(
        rf"""["']?(?:[\w-]+::)?({_NAME})(?:\[[\w,-]+\])? ?={{1,3}} ?(\d[\w.+!]*)(=[\w.]+)?"""
        r"""["']?,?(?: ?[;#\\].*| --hash.*)?""",
        line,
    )
    # `rate = 0.1` in a script is no pin.
    if pinned and ("==" in line or pinned[3] or normal_name(pinned[1]) in {*WELL_KNOWN, "python"}):
        yield _LISTED, pinned[1], pinned[2]
        yield from _build(pinned[1], pinned[3] or "")
    elif placed := re.fullmatch(rf"({_NAME}) @ (?:file|https?|git\+\w+)://\S+", line, re.I):
        wheel = re.search(r"/\w+-(\d[\w.+]*)-(?:cp3(\d+)|py)[^/]*\.whl", unquote(line.lower()))
        yield _LISTED, placed[1], wheel[1] if wheel else None
        if wheel and wheel[2] and "abi3" not in line:
            yield _PROSE, "python", f"3.{wheel[2]}"
    elif editable := re.fullmatch(rf"-e \S+#egg=({_NAME})\S*", line):
        yield _LISTED, editable[1], None


def _build(name: str, build: str) -> Iterator[_Found]:
    cuda = re.search(r"cuda(\d{1,2})\.?(\d)(?!\d)", build)
    if cuda and normal_name(name) in ("torch", "jaxlib", "tensorflow"):
        yield _LISTED, "cuda", f"{cuda[1]}.{cuda[2]}"


def _tables(lines: list[str]) -> Iterator[_Found]:
    """Runs of `name version ...` rows that follow a header or hold a well-known name."""
    rows: list[re.Match[str]] = []
    headed = False
    for line in [*lines, "end"]:
        row = re.fullmatch(rf"({_NAME}) (\d[\w.+!]*)(?: (.*))?", line)
        if row and not re.match(r"(?:[mµun]?s|sec\w*|x|times)\b", row[3] or ""):
            rows.append(row)
        elif not re.fullmatch(r"[-─=:+ ]*|[-~]\w\S* \S+", line):
            known = [row for row in rows if normal_name(row[1]) in {*WELL_KNOWN, "python"}]
            # One row alone may be the start of a sentence.
            if headed or (known and len(rows) > 1):
                for row in rows:
                    yield _LISTED, row[1], row[2]
                    yield from _build(row[1], row[3] or "")
            rows, headed = [], bool(_TABLE_HEADER.match(line))


def _labelled(label: str, value: str) -> Iterator[_Found]:
    words = re.sub(r"\(.*?\)|#", " ", label).lower().split()
    # TensorFlow prints its git tag before its version.
    version = re.search(rf"(?<![\w.])v?({_VERSION})", re.sub(r"v\S+-g[0-9a-f]+\b", "", value))
    version = version or re.search(rf"\bv({_VERSION})", value)
    if not version or not words or re.fullmatch(r"\s*[\d.]+ ?(?:[mµun]?s|sec\w*)", value):
        return
    if " ".join(words) in ("cuda used to build pytorch", "torch.version.cuda"):
        yield _LABELLED, "cuda", version[1]
    elif words[0] == "cuda/cudnn" or words == ["cuda"]:
        yield _PROSE, "cuda", version[1]
    elif words[1:] in ([], ["version"]):
        name = normal_name(words[0].removesuffix(".__version__"))
        if name in WELL_KNOWN or name == "python":
            yield _LABELLED, name, version[1]


def _mentions(line: str) -> Iterator[tuple[str, str]]:
    """Each `name version` in a sentence. Of "from X to Y" it is Y, which the writer has now."""
    for found in _MENTION.finditer(line):
        if not _DENIED.search(line, max(found.start() - 20, 0), found.start()):
            now = re.match(rf" (?:to|->|→) (?:[\w-]+ )?v?({_VERSION})", line[found.end() :])
            yield normal_name(found[1]), now[1] if now else found[2]


def _findings(text: str) -> Iterator[_Found]:
    """What a log shows to be removed counts nowhere, and what it installed wins against a list."""
    log = installs.read_installs([line[:_LONGEST_LOG_LINE] for line in text.split("\n")])
    for name, version in log.versions.items():
        if version:
            yield _LISTED, name, version
            yield from _build(name, log.builds[name])
    removed = {(normal_name(name), version) for name, version in log.removed}
    for rank, name, version in _stated("\n".join(log.rest)):
        if (normal_name(name), version) not in removed or rank == _LABELLED:
            yield rank, name, version


def _stated(text: str) -> Iterator[_Found]:
    lines = [plain for line in text.split("\n") if (plain := _plain(line))]
    yield from _tables(lines)
    for name, version in _RECORD.findall(text):
        yield _LISTED, name, version
    heading = ""
    for line in lines:
        label, colon, value = line.partition(":")
        if any(map(str.isdigit, line)) or "@" in line or "#egg" in line:
            yield from _requirement(line)
            yield from _labelled(heading, line) if not line.startswith("#") else ()
            yield from _labelled(label, value) if colon else ()
            # The runtime's and the driver's CUDA say nothing about the framework's build.
            loose = not re.search(r"cuda (?:runtime )?version ?:|nvidia.smi|nvcc", line, re.I)
            for name, version in _mentions(re.sub(r"\S*/\S*/\S*", " ", line)):
                if name in WELL_KNOWN or name == "python" or (name == "cuda" and loose):
                    yield _PROSE, name, version
        heading = label if line.startswith("#") or (colon and not value) else ""


def read_paste(text: str) -> Paste:
    best: dict[str, str | None] = {}
    for _, written, version in sorted(_findings(text), key=lambda found: found[0]):
        name = normal_name(written)
        if not name.startswith("-") and best.get(name) is None:
            best[name] = version and _version(version)
    python = re.match(r"[23]\.\d+(\.\d+)?", best.pop("python", None) or "")
    local = re.search(r"\+(?:cu(\d+)(\d)|cpu)", best.get("torch") or "")
    listed = next((v for name, v in best.items() if CUDA_PACKAGES.fullmatch(name)), None)
    stated = re.match(r"\d+\.\d", best.get("cuda") or listed or "")
    if local or re.search(r"CUDA used to build PyTorch: *None", text, re.I):
        cuda = f"{local[1]}.{local[2]}" if local and local[1] else None
    else:
        cuda = stated[0] if stated else None
    packages = {name: best[name] for name in sorted(best) if name not in _NO_PACKAGES}
    return Paste(python[0] if python else None, cuda, packages)
