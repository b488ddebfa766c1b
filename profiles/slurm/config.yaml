# docs/clusters.md explains this profile.
executor: slurm
config: [device=cuda]

# Your cluster's settings go here, and nowhere else.
set-resources:
  measure: &node
    # slurm_partition: gpu
    # slurm_account: my-project
    # gpu_model: a100
    mem_mb: 16000
  explain: *node
set-threads:
  measure: &threads 4
  explain: *threads

jobs: 16
cores: 1024
retries: 3 # a job that was pre-empted, cancelled or out of time goes on from its journal
latency-wait: 60
slurm-status-command: squeue # sacct needs accounting, and waits for ever without it
slurm-no-account: true # do not guess one
