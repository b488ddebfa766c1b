rule measure:
    """Measure one block. Its journal is no output, because Snakemake would wipe it."""
    input:
        environments=plan.environments,
        workloads=plan.workloads,
    output:
        layout.BLOCK,
    log:
        layout.BLOCK_LOG,
    priority: plan.rank
    threads: plan.cores
    resources:
        gpu=plan.gpus,
        runtime=plan.minutes,
    params:
        cells=plan.cells,
        work=plan.block_digest,
    run:
        runner.start("measure", wildcards, output, log)
