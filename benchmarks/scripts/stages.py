"""Six stages of equal work. The one that the argument names does four times as much."""

import sys

WORK = 400_000


def stage(name):
    return WORK * (4 if name == sys.argv[1] else 1)


def read():
    return sum(n % 3 for n in range(stage("read")))


def parse():
    return sum(n % 5 for n in range(stage("parse")))


def clean():
    return sum(n % 7 for n in range(stage("clean")))


def join():
    return sum(n % 11 for n in range(stage("join")))


def score():
    return sum(n % 13 for n in range(stage("score")))


def write():
    return sum(n % 17 for n in range(stage("write")))


for step in (read, parse, clean, join, score, write):
    step()
