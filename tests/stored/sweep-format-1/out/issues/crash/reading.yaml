# What the issue says. To correct perfrepro, edit this and run the same command again.
format: 1
title: gem 2.0 is slower than 1.0
scripts:
  script.py: |
    import time
    import gem
    raise ValueError('no luck')
    start = time.perf_counter()
    result = gem.work()
    print("work", time.perf_counter() - start)

# A side has a `script`, and may have `name`, `packages`, `arguments`, `variables`, and a
# `stopwatch` of its script or a `statement` to time after it.
slow:
  script: script.py
  packages:
    gem: '2.0'
  reported_seconds: 0.1
fast:
  script: script.py
  packages:
    gem: '1.0'
  reported_seconds: 0.005
