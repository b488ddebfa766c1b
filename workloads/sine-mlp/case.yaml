format: 1
title: torch fits a sine 2.6 times slower than TensorFlow
source:
  hardware: an NVIDIA GPU, model not stated
notes:
  - The report is a question titled "Why is my Pytorch code significantly slower than Tensorflow?".
    It names no versions.
  - One call is one epoch. Both sides start from the same weights, and both use torch's Adam
    epsilon, 1e-8, where the reporter left each at its default.
  - The answer that proposes an iterable dataset shows no code. This one yields whole batches of
    consecutive rows, which is the reason that the answer gives.
params:
  calls: {smoke: 2, standard: 15, faithful: 1000}
variants:
  tensorflow:
    about: tf.data batches and a tf.function step
    workload: with_tensorflow.py
    environment: tensorflow
    compiled: true
  rows:
    about: the reporter's torch code, with a map-style dataset read row by row
    workload: with_torch.py
    variables: &blocking {CUDA_LAUNCH_BLOCKING: 1}
  unblocked:
    about: rows, without CUDA_LAUNCH_BLOCKING
    workload: with_torch.py
  spans:
    about: the same dataset and DataLoader, indexed once for each batch
    workload: with_torch.py
    params: {loader: spans}
    variables: *blocking
  iterable:
    about: an iterable dataset that yields whole batches
    workload: with_torch.py
    params: {loader: iterable}
    variables: *blocking
  slices:
    about: plain slices, with no DataLoader
    workload: with_torch.py
    params: {loader: slices}
    variables: *blocking
  repaired:
    about: plain slices, without CUDA_LAUNCH_BLOCKING
    workload: with_torch.py
    params: {loader: slices}
environments: [py312]
matrix: {variants: [rows, tensorflow], environments: [current]}
interleave: true
budget_minutes: {standard: 8, faithful: 60}
claims:
  - id: gap
    kind: slower
    says: torch trains slower than TensorFlow
    slow: rows
    fast: tensorflow
    environments: [current]
    reported: 2.6
  - id: launch-blocking
    kind: cause
    says: Without CUDA_LAUNCH_BLOCKING=1 it is faster
    gap: gap
    changed: unblocked
    environments: [py312]
    device: cuda
  - id: row-by-row
    kind: cause
    says: Reading the dataset by whole batches makes it faster
    gap: gap
    changed: spans
    environments: [py312]
  - id: iterable
    kind: fix
    says: An iterable dataset makes it faster
    gap: gap
    changed: iterable
    environments: [py312]
  - id: slices
    kind: fix
    says: Plain slicing makes it faster
    gap: gap
    changed: slices
    environments: [py312]
  - id: rest
    kind: slower
    says: After all of these, torch is still slower than TensorFlow
    slow: repaired
    fast: tensorflow
