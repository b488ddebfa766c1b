#!/bin/sh
cd "$(dirname "$0")" && exec perfrepro triage issue.md --out . --budget 30 --device cpu --busy-limit 1 "$@"
