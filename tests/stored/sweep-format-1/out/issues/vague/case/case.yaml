format: 1
title: It is slow
untrusted: true
todo:
- The issue holds no Python code that could be read as a script. What is slow, and what is it compared with?
variants:
  slow:
    script: slow.py
  fast:
    script: fast.py
claims:
- id: gap
  kind: slower
  says: The slow script is slower than the fast one
  slow: slow
  fast: fast
