format: 1
title: cog 3.0 is slower than 1.0
source:
  versions: {}
variants:
  script:
    script: script.py
environments:
- bad
claims:
- id: gap
  kind: slower
  says: '{slow} is slower with cog 3.0 than with 1.0'
  slow: script@bad
  fast: script@good
  metric: stopwatch
said:
  sentences:
  - 'cog 3.0 is slower than cog 1.0, where this was quick:'
