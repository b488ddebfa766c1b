"""Keeps a core busy for half of the time, in bursts. The argument is the seed."""

import random
import sys
import time

draw = random.Random(sys.argv[1])
while True:
    until = time.monotonic() + draw.uniform(0.05, 1)
    while time.monotonic() < until:
        pass
    time.sleep(draw.uniform(0.05, 1))
