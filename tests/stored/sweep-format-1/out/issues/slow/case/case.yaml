format: 1
title: gem 2.0 is slower than 1.0
untrusted: true
variants:
  slow:
    script: script.py
    environment: gem-2-0
    releases:
      gem: '2.0'
      python: '3.12'
  fast:
    script: script.py
    environment: gem-1-0
    releases:
      gem: '1.0'
      python: '3.12'
environments:
- gem-2-0
claims:
- id: gap
  kind: slower
  says: '{slow} is slower than {fast}'
  sides:
  - slow
  - fast
  slow: slow
  fast: fast
  reported: 20× (100 ms against 5 ms)
