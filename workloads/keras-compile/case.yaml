format: 1
title: Keras on torch trains much slower with jit_compile=True, and JAX beats both
source:
  url: https://github.com/keras-team/keras/issues/21851
  date: 2025-11-14
  hardware: an NVIDIA GPU, model not stated
  versions: {keras: 3.12.0, torch: 2.9.1+cu130}
notes:
  - One call is one epoch of fit. The whole fit is all ten, with compiling, but without imports and
    building the model. Its times are shown for the mean epoch.
  - The data is shuffled once, not in each epoch, so that all backends see the same batches. There
    is no progress bar.
  - The reporter gave no times. With fewer points than the reporter's, compiling weighs more in a
    whole fit, so read those verdicts beside the ones on steady steps.
commits: commits.json
params:
  points: {smoke: 64, standard: 1000, faithful: 10000}
  layers: {smoke: 1, standard: 2, faithful: 5}  # hidden ones, in the encoder and in the decoder
  calls: {smoke: 2, standard: 10, faithful: 10}
variants:
  eager:
    about: torch backend
    workload: autoencoder.py
    variables: &torch {KERAS_BACKEND: torch}
  compiled:
    about: torch backend, jit_compile=True
    workload: autoencoder.py
    params: {jit: true}
    variables: *torch
    compiled: true
  jax:
    about: JAX backend, jit_compile=True
    workload: autoencoder.py
    params: {jit: true}
    variables: {KERAS_BACKEND: jax}
    compiled: true
  higher-limit:
    about: compiled, with Dynamo's recompile limit raised from 8 to 64
    workload: autoencoder.py
    params: {jit: true, recompile_limit: 64}
    variables: *torch
    compiled: true
  traceable-trees:
    about: compiled, with one of Keras's tree functions rewritten so that Dynamo can trace it
    workload: autoencoder.py
    params: {jit: true, traceable_trees: true}
    variables: *torch
    compiled: true
environments: [nov2025-exact-py312]
matrix:
  variants: [jax, eager, compiled]
  environments: [nov2025-exact, current]
shared_cache: true
interleave: true
budget_minutes: {standard: 32, faithful: 90}
claims:
  - id: compile-fit
    kind: slower
    says: Compiling makes the whole fit slower on the torch backend
    slow: compiled
    fast: eager
    metric: calls 1-10
    reported: much slower
  - id: compile-steady
    kind: slower
    says: Compiling makes steady steps slower on the torch backend
    slow: compiled
    fast: eager
  - id: jax-beats-eager
    kind: slower
    says: The whole fit is slower on eager torch than on JAX
    slow: eager
    fast: jax
    metric: calls 1-10
    reported: JAX always faster
  - id: jax-steady
    kind: slower
    says: Steady steps are slower on eager torch than on JAX
    slow: eager
    fast: jax
    reported: JAX always faster
  - id: jax-beats-compiled
    kind: slower
    says: The whole fit is slower on compiled torch than on JAX
    slow: compiled
    fast: jax
    metric: calls 1-10
    reported: JAX always faster
  - id: python
    kind: same
    says: Python 3.12 and 3.13 make no difference to eager steady steps, within 25%
    slow: eager@nov2025-exact-py312
    fast: eager@nov2025-exact-py313
    margin: 1.25
  - id: recompile-limit
    kind: cause
    says: With Dynamo's recompile limit raised from 8 to 64, steady steps are faster
    gap: compile-steady
    changed: higher-limit
  - id: graph-breaks
    kind: cause
    says: Without the graph breaks in Keras's tree code, steady steps are faster
    gap: compile-steady
    changed: traceable-trees
  - id: today-steady
    kind: fix
    says: Today's releases make compiled steady steps faster
    gap: compile-steady
    changed: compiled@py312
  - id: today-fit
    kind: fix
    says: Today's releases make the compiled whole fit faster
    gap: compile-fit
    changed: compiled@py312
  - id: still-steady
    kind: slower
    says: On today's releases, compiling still makes steady steps slower
    slow: compiled
    fast: eager
    environments: [py312]
  - id: still-fit
    kind: slower
    says: On today's releases, compiling still makes the whole fit slower
    slow: compiled
    fast: eager
    metric: calls 1-10
    environments: [py312]
