"""Six stages of equal work. The one that the argument names does four times as much."""

import sys

WORK = 400_000


def stage(name: str) -> int:
    return WORK * (4 if name == sys.argv[1] else 1)


def read() -> int:
    return sum(n % 3 for n in range(stage("read")))


def parse() -> int:
    return sum(n % 5 for n in range(stage("parse")))


def clean() -> int:
    return sum(n % 7 for n in range(stage("clean")))


def join() -> int:
    return sum(n % 11 for n in range(stage("join")))


def score() -> int:
    return sum(n % 13 for n in range(stage("score")))


def write() -> int:
    return sum(n % 17 for n in range(stage("write")))


for step in (read, parse, clean, join, score, write):
    step()
