format: 1
title: Scaling a matrix row by row is slower than all at once
params:
  rows: {smoke: 10, standard: 1000}
  calls: {smoke: 2, standard: 30}
variants:
  loop: {workload: workload.py, params: {form: loop}}
  whole: {workload: workload.py, params: {form: whole}}
environments: [py312]
claims:
  - {id: gap, kind: slower, says: The loop is slower, slow: loop, fast: whole}
