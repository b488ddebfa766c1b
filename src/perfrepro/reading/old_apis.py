"""What code needs in order to run here: a date before its API went, or a small change."""

import re

# For code that uses one of these, a day shortly before the release that removed it.
_LAST_DAYS = {
    r"\btensorflow\.python\.keras\b": "2021-06-01",  # tensorflow 2.6
    r"\bjax\.api\b": "2021-09-01",  # jax 0.2.21
    r"jax\.ops\b.*\bindex|\bops\.index_(?:update|add)\b": "2022-03-01",  # jax 0.3.2
    r"jax\.experimental(?:\.| import .*)(?:stax|optimizers|loops)\b": "2022-07-01",  # jax 0.3.16
    r"\btree_multimap\b": "2022-07-01",  # jax 0.3.16
    r"(?<![\w.])(?:np|numpy)\.(?:int|float|object|complex|str)\b": "2022-12-01",  # numpy 1.24
    r"from jax\.config import": "2024-02-01",  # jax 0.4.25
    r"(?<![\w.])(?:np|numpy)\.(?:float_|NaN|Inf|product)\b": "2024-06-01",  # numpy 2.0
    r"\bjax\.tree_(?:map|leaves|flatten)\b": "2025-04-01",  # jax 0.6.0
}
_FIRST_TENSORFLOW = re.compile(r"\btf\.(?:(?:Interactive)?Session|placeholder|random_\w+)\(")
_CHANGES = (
    (r"\btime\.clock\(\)", "time.process_time()", "`time.clock`, which Python 3.8 removed"),
    (r"\bxrange\(", "range(", "Python 2's `xrange`"),
)


def last_day(code: str) -> str | None:
    return min((day for form, day in _LAST_DAYS.items() if re.search(form, code)), default=None)


def renewed(code: str) -> tuple[str, list[str]]:
    """And a sentence on each change. No Python that the probe runs on has TensorFlow 1."""
    repairs = []
    for old, new, what in _CHANGES:
        code, count = re.subn(old, new, code)
        repairs += [f"`{new.rstrip('()')}` stands for {what}."] * bool(count)
    code, count = re.subn(r"(?m)^(\s*%%?timeit\b(?: +-r *\d+)?) +-n *(?!1\b)\d+", r"\1", code)
    repairs += ["`%timeit` chooses its own number of loops."] * bool(count)
    if _FIRST_TENSORFLOW.search(code):
        first = "import tensorflow.compat.v1 as tf; tf.disable_v2_behavior()"
        code, count = re.subn(r"(?m)^import tensorflow as tf[ \t]*$", first, code)
        repairs += ["TensorFlow 1's API comes from `tensorflow.compat.v1`."] * bool(count)
    waiting = r"(?m)^([ \t]*)(torch\.cuda\.synchronize\(\))[ \t]*$"
    if "cuda" not in re.sub(waiting, "", code):
        code, count = re.subn(waiting, r"\1torch.cuda.is_available() and \2", code)
        repairs += ["`torch.cuda.synchronize()` is only called where there is a GPU."] * bool(count)
    return code, repairs
