"""A small training loop in plain Python. Its argument plants the fault of that metric."""

import importlib
import sys

fault = sys.argv[1]
for name in ("json", "decimal", *["xmlrpc.client"] * (fault == "import")):
    importlib.import_module(name)

data = b"x" * (60_000_000 if fault == "memory" else 40_000_000)
history, kept = [], []
for step in range(200):
    batch = bytearray(data[:100_000])
    history.append(sum(batch[::20]))
    if fault == "leak":
        kept.append(batch)
    if fault == "drift":
        sum(range(step * 20))
print(history[-1])
