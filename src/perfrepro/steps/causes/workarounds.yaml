# What can be changed from outside a script.
#
# variables, xla, library, code   the change: variables, one of XLA_FLAGS, a preload, or a first line
# primed                          it is measured from the second run on
# package, device, compiles       the script must load one of these, use that device, and compile
# causes                          one of these must have been found
# offered                         files of the installed package, and a word that they must hold
# before                          the first release of the package in which it does nothing
# only_for                        a limit that the report must state beside it

# Threads
- {package: [torch, numpy, scipy], device: cpu, variables: {OMP_NUM_THREADS: "1"}}
- {package: [tensorflow], device: cpu, variables: {TF_NUM_INTRAOP_THREADS: "1"}}
- {package: [jaxlib], device: cpu, xla: --xla_cpu_multi_thread_eigen=false}

# Allocators
- device: cpu
  variables: {MALLOC_MMAP_MAX_: "0", MALLOC_TRIM_THRESHOLD_: "4000000000"}
- {device: cpu, library: jemalloc}
- {device: cpu, library: tcmalloc_minimal}
- package: [torch]
  device: cuda
  variables: {PYTORCH_CUDA_ALLOC_CONF: "expandable_segments:True"}
  offered: {lib/libc10*.so: expandable_segments}

# XLA
- {package: [jaxlib], device: cpu, xla: --xla_cpu_use_thunk_runtime=false, before: "0.8"}
- {package: [jaxlib], device: cpu, xla: --xla_cpu_experimental_ynn_fusion_type=-reduce}
- {package: [jaxlib], device: cpu, xla: --xla_cpu_use_fusion_emitters=false}
- {package: [jaxlib], device: cpu, xla: --xla_cpu_use_xnnpack=false}
- {package: [jaxlib], device: cpu, xla: --xla_cpu_copy_insertion_use_region_analysis=true}
- {package: [jaxlib], device: cpu, xla: --xla_cpu_enable_fast_math=true}
- {package: [jaxlib], device: cuda, xla: --xla_gpu_enable_triton_gemm=false}
- {package: [jaxlib], device: cuda, xla: --xla_gpu_enable_command_buffer=}
- package: [jaxlib]
  device: cuda
  causes: [compile-time, recompile]
  xla: --xla_gpu_autotune_level=0
- {package: [jaxlib], causes: [compile-time, recompile], xla: --xla_backend_optimization_level=0}

# JAX
- package: [jax]
  causes: [compile-time, recompile]
  primed: true
  code: >-
    import jax, os;
    jax.config.update("jax_compilation_cache_dir", os.path.expanduser("~/.cache") + "/jax");
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
  offered: {_src/config.py: jax_persistent_cache_min_compile_time_secs}
- {package: [jax], causes: [compile-time, recompile], variables: {JAX_DISABLE_JIT: "1"}}

# torch.compile
- package: [torch]
  compiles: true
  causes: [recompile]
  code: import functools, torch; torch.compile = functools.partial(torch.compile, dynamic=True)
- package: [torch]
  compiles: true
  causes: [recompile, graph-breaks]
  code: import torch._dynamo; torch._dynamo.config.cache_size_limit = 64
  offered: {_dynamo/config.py: cache_size_limit}
- package: [torch]
  compiles: true
  causes: [graph-breaks]
  variables: {TORCHDYNAMO_CAPTURE_SCALAR_OUTPUTS: "1"}
  offered: {_dynamo/config.py: TORCHDYNAMO_CAPTURE_SCALAR_OUTPUTS}
- package: [torch]
  compiles: true
  variables: {TORCHDYNAMO_DISABLE: "1"}
  offered: {_dynamo/eval_frame.py: TORCHDYNAMO_DISABLE}
- package: [torch]
  compiles: true
  variables: {TORCHINDUCTOR_FREEZING: "1"}
  only_for: inference, with weights that no longer change
  offered: {_inductor/config.py: TORCHINDUCTOR_FREEZING}
- package: [torch]
  compiles: true
  device: cuda
  code: >-
    import functools, torch;
    torch.compile = functools.partial(torch.compile, mode="reduce-overhead")

# Kernels
- {package: [torch], device: cpu, code: import torch; torch.backends.mkldnn.enabled = False}
- {package: [torch], device: cpu, code: import torch; torch.set_flush_denormal(True)}
- {package: [torch], device: cuda, code: import torch; torch.backends.cudnn.benchmark = True}
- {package: [tensorflow], device: cpu, variables: {TF_ENABLE_ONEDNN_OPTS: "0"}}
- {package: [tensorflow], device: cpu, variables: {TF_ENABLE_ONEDNN_OPTS: "1"}}
- {package: [tensorflow], device: cuda, variables: {TF_XLA_FLAGS: --tf_xla_auto_jit=2}}
