format: 1
title: JAX differentiates a Python loop over 100 times slower than torch
source:
  url: https://github.com/jax-ml/jax/issues/1832
notes:
  - No jaxlib as old as the report can be had, so later releases are measured.
  - The reporter's notebook is not in the thread. The function is rebuilt from the loop that the
    first answer quotes, on an array of 100 ones. Each call returns value and gradient.
  - The scan over values also adds the first element, which the loop skips, so its result differs.
  - A log-log slope cannot prove that growth is exponential. That claim is tested as "faster than
    quadratic", which exponential growth over these sizes would be.
  - The persistent cache is set to keep every program, however quickly it compiled.
params:
  calls: {smoke: 2, standard: 2000}
variants:
  torch:
    about: the loop in torch
    workload: with_torch.py
    params: {calls: {smoke: 2, standard: 200}}
  loop:
    about: the reporter's loop of index updates, without jit
    workload: with_jax.py
    params: {calls: {smoke: 2, standard: 5}}
  jit-loop:
    about: the loop under jit
    workload: with_jax.py
    params: {wrap: jit-of-grad, calls: 1}
    compiled: true
  cached-loop:
    about: the loop under jit, with a persistent compilation cache that an earlier process filled
    workload: with_jax.py
    params: {wrap: jit-of-grad, persistent_cache: true, calls: 1}
    primed: true
  scan-indices:
    about: a scan over indices, jit of grad
    workload: with_jax.py
    params: {form: scan_indices, wrap: jit-of-grad}
    compiled: true
  scan-values:
    about: a scan over values, jit of grad
    workload: with_jax.py
    params: &scan {form: scan_values, wrap: jit-of-grad}
    compiled: true
  cumsum:
    about: cumsum, without jit
    workload: with_jax.py
    params: {form: cumsum, calls: {smoke: 2, standard: 200}}
  scalars:
    about: a loop over scalars, without jit
    workload: with_jax.py
    params: {form: scalars, calls: {smoke: 2, standard: 5}}
  grad-of-jit:
    about: the scan over values, grad of jit
    workload: with_jax.py
    params: {form: scan_values, wrap: grad-of-jit, calls: {smoke: 2, standard: 200}}
    compiled: true
  jit-anew:
    about: the scan over values, with jit(grad(...)) inside the timing loop
    workload: with_jax.py
    params: {form: scan_values, wrap: jit-anew, calls: {smoke: 2, standard: 5}}
    compiled: true
  unwaited:
    about: scan-values, with the clock stopped before block_until_ready
    workload: with_jax.py
    params: *scan
    compiled: true
    wait: false
environments: [py312]
matrix: {variants: [loop, torch], environments: [current]}
budget_minutes: {standard: 5, faithful: 30}
claims:
  - id: gap
    kind: slower
    says: Without jit, JAX computes the gradient of a Python loop slower than torch
    slow: loop
    fast: torch
    reported: more than 100 times
  - id: hundredfold
    kind: at-least
    says: JAX is more than 100 times slower
    slow: loop
    fast: torch
    factor: 100
    reported: more than 100 times
  - {id: scan-indices, kind: fix, says: A jitted scan over indices makes it faster,
     gap: gap, changed: scan-indices}
  - {id: scan-values, kind: fix, says: A jitted scan over values makes it faster,
     gap: gap, changed: scan-values}
  - {id: cumsum, kind: fix, says: Using cumsum makes it faster,
     gap: gap, changed: cumsum}
  - {id: scalars, kind: fix, says: A loop over scalars is faster,
     gap: gap, changed: scalars}
  - id: exponential
    kind: growth
    says: Compile time grows exponentially with the input's size
    variant: jit-loop
    over: n
    sizes: &sizes {smoke: [4, 8, 16], standard: [20, 40, 80, 160]}
    metric: first-call
    slope: 2
    reported: exponential
  - id: superlinear
    kind: growth
    says: Compile time grows faster than linearly
    variant: jit-loop
    over: n
    sizes: *sizes
    metric: first-call
  - id: unrolling
    kind: slower
    says: The loop compiles slower than a scan, because jit unrolls it
    slow: jit-loop
    fast: scan-indices
    metric: first-call
  - id: persistent-cache
    kind: fix
    says: A persistent compilation cache shortens the first call
    gap: unrolling
    changed: cached-loop
  - id: jit-outside
    kind: slower
    says: grad of jit is slower than jit of grad
    slow: grad-of-jit
    fast: scan-values
  - id: jit-once
    kind: slower
    says: jit inside the timing loop is slower than jit once
    slow: jit-anew
    fast: scan-values
  - id: dispatch-only
    kind: slower
    says: Without block_until_ready the stopwatch shows too little
    slow: scan-values
    fast: unwaited
