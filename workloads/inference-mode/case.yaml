format: 1
title: A compiled ResNet-18 is slow when inference_mode differs between compiling and timing
source:
  url: https://github.com/pytorch/pytorch/issues/114119
  date: 2023-11-20
  hardware: NVIDIA A10
  versions: {torch: 2.1.0+cu118}
notes:
  - A variant's name says whether inference_mode is on while compiling, then while timing. Where it
    is off, no_grad is on, as in the report.
  - The reporter's stopwatch is "calls 3-12" here. Call 1 compiles, call 2 warms up in the timing
    mode, and the mean of the next ten counts. We wait for the device after each call, the reporter
    only after the tenth.
  - A GPU runs fp16 with CUDA graphs, as reported. A CPU runs fp32 and has no CUDA graphs, so it has
    claims of its own, which say nothing about the GPU.
  - On a GPU, on-off first records a tiny CUDA graph off the clock. Without that, later releases of
    torch refuse to record under no_grad what was compiled under inference_mode.
  - The reported gaps to eager are 2.4 to 5.7 times, and a change of mode costs 13 times. So the
    CPU's claims ask for 1.5 and 2 times, and say nothing about smaller effects.
  - On a CPU compiled code can be slower than eager in every mode. Only cpu-change and the two
    cpu-mismatch claims say whether the change of mode matters.
params:
  images: {smoke: 1, standard: 2, faithful: 8}
  pixels: {smoke: 32, standard: 112, faithful: 224}
  calls: {smoke: 3, standard: 30, faithful: 200}
variants:
  eager-off:
    about: not compiled, under no_grad
    workload: resnet.py
    params: {compiled: false, first: no_grad, later: no_grad}
  eager-on:
    about: not compiled, under inference_mode
    workload: resnet.py
    params: {compiled: false, first: inference, later: inference}
  off-off:
    about: compiled and timed under no_grad
    workload: resnet.py
    params: {first: no_grad, later: no_grad}
    compiled: true
  on-on:
    about: compiled and timed under inference_mode
    workload: resnet.py
    params: {first: inference, later: inference}
    compiled: true
  off-on:
    about: compiled under no_grad, timed under inference_mode
    workload: resnet.py
    params: {first: no_grad, later: inference}
    compiled: true
  on-off:
    about: compiled under inference_mode, timed under no_grad
    workload: resnet.py
    params: {first: inference, later: no_grad}
    compiled: true
  no-graphs:
    about: off-on, without CUDA graphs
    workload: resnet.py
    params: {first: no_grad, later: inference, cuda_graphs: false}
    compiled: true
environments: [nov2023-exact, py312]
matrix:
  variants: [eager-off, eager-on, off-off, on-on, off-on, on-off]
  environments: [nov2023-exact, current]
shared_cache: true
interleave: true
budget_minutes: {standard: 7, faithful: 60}
claims:
  - &off-on
    id: off-on
    kind: slower
    says: With inference_mode on for timing only, the compiled model is slower than eager
    slow: off-on
    fast: eager-on
    metric: calls 3-12
    device: cuda
    reported: 5.5
  - &on-off
    <<: *off-on
    id: on-off
    says: With inference_mode on for compiling only, the compiled model is slower than eager
    slow: on-off
    fast: eager-off
    reported: 5.7
  - &off-off
    id: off-off
    kind: slower
    says: With inference_mode off for both, eager is slower than the compiled model
    slow: eager-off
    fast: off-off
    metric: calls 3-12
    device: cuda
    reported: 2.5
  - &on-on
    <<: *off-off
    id: on-on
    says: With inference_mode on for both, eager is slower than the compiled model
    slow: eager-on
    fast: on-on
    reported: 2.4
  - {<<: *off-on, id: off-on-steady, metric: steady, reported: null,
     says: "With inference_mode on for timing only, its steady calls are slower than eager"}
  - {<<: *on-off, id: on-off-steady, metric: steady, reported: null,
     says: "With inference_mode on for compiling only, its steady calls are slower than eager"}
  - {id: cuda-graphs, kind: cause, gap: off-on, changed: no-graphs,
     says: Without CUDA graphs it is faster}
  - {id: same-mode, kind: fix, gap: off-on, changed: on-on, reported: 13,
     says: Compiling under inference_mode makes it faster}

  - id: cpu-change
    kind: slower
    says: A change of mode after compiling makes the model slower
    slow: off-on
    fast: on-on
    metric: calls 3-12
    margin: 1.5
    device: cpu
  - &cpu
    id: cpu-off-on
    kind: slower
    says: On a CPU, with inference_mode on for timing only, compiled is slower than eager
    slow: off-on
    fast: eager-on
    metric: calls 3-12
    margin: 1.5
    device: cpu
  - {<<: *cpu, id: cpu-on-off, slow: on-off, fast: eager-off,
     says: "On a CPU, with it on for compiling only, compiled is slower than eager"}
  - {<<: *cpu, id: cpu-off-on-steady, metric: steady,
     says: "On a CPU, with it on for timing only, steady compiled calls are slower than eager"}
  - {<<: *cpu, id: cpu-on-off-steady, slow: on-off, fast: eager-off, metric: steady,
     says: "On a CPU, with it on for compiling only, steady compiled calls are slower than eager"}
  - {<<: *cpu, id: cpu-off-off, slow: eager-off, fast: off-off,
     says: "On a CPU, with it off for both, eager is slower than compiled"}
  - {<<: *cpu, id: cpu-on-on, slow: eager-on, fast: on-on,
     says: "On a CPU, with it on for both, eager is slower than compiled"}
  - {id: cpu-mismatch-on, kind: cause, gap: cpu-off-on-steady, changed: on-on, margin: 2,
     says: "On a CPU, keeping inference_mode on throughout makes it faster"}
  - {id: cpu-mismatch-off, kind: cause, gap: cpu-on-off-steady, changed: off-off, margin: 2,
     says: "On a CPU, keeping inference_mode off throughout makes it faster"}
