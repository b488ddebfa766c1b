format: 1
title: torch trains a residual net twice as slowly as TensorFlow
source:
  hardware: Google Colab
notes:
  - The report is a forum thread titled "PyTorch slower than Tensorflow/Keras during training". Its
    notebooks are lost, so this is a small model rebuilt around the one block that it shows. The
    verdicts are about this model, not the reporter's.
  - "Assumed: two blocks of two 3x3 convolutions with 16 and 32 channels, batches of 32 random 28x28
    images, Adam, and the releases."
  - The reporter says that the skip convolution need not be trained. So it is frozen in TensorFlow,
    and wherever torch makes it once.
  - On a CPU the answer depends on the processor. TensorFlow uses oneDNN's faster convolutions only
    if that has VNNI, BF16 or AMX instructions.
params:
  steps: {smoke: 2, standard: 4, faithful: 100}
  calls: {smoke: 2, standard: 12, faithful: 20}
variants:
  graph:
    about: TensorFlow with a tf.function step
    workload: with_tensorflow.py
    environment: tensorflow
    compiled: true
  tf-eager:
    about: TensorFlow run eagerly
    workload: with_tensorflow.py
    environment: tensorflow
    params: {graph: false}
  recreated:
    about: the reporter's block, which makes its skip convolution anew in each forward pass
    workload: with_torch.py
    unchecked: the layer that is made anew is random
  once:
    about: the skip convolution made once
    workload: with_torch.py
    params: {skip: once}
  pooling:
    about: adaptive pooling and zero padding in place of the skip convolution
    workload: with_torch.py
    params: {skip: pooling}
  no-skip:
    about: no skip connection
    workload: with_torch.py
    params: {skip: none}
  compiled:
    about: once, under torch.compile
    workload: with_torch.py
    params: {skip: once, compiled: true}
    compiled: true
environments: [py312]
matrix: {variants: [recreated, graph], environments: [current]}
interleave: true
budget_minutes: {standard: 13, faithful: 60}
claims:
  - id: gap
    kind: slower
    says: torch trains slower than TensorFlow
    slow: recreated
    fast: graph
    reported: 122 s against 58 s
  - id: recreated
    kind: cause
    says: With the layer made only once it is faster
    gap: gap
    changed: once
  - id: pooling
    kind: cause
    says: Adaptive pooling in that layer's place is faster
    gap: gap
    changed: pooling
    reported: a bit faster, with other changes
  - id: no-skip
    kind: cause
    says: Without the skip connection it is faster
    gap: gap
    changed: no-skip
    reported: not much faster
  - id: rest
    kind: slower
    says: With the layer made once, torch is still slower than TensorFlow
    slow: once
    fast: graph
  - id: static-tensorflow
    kind: slower
    says: TensorFlow is slower without its static graph
    slow: tf-eager
    fast: graph
  - id: static-torch
    kind: fix
    says: With the layer made once, torch.compile makes it faster
    gap: rest
    changed: compiled
