rule measure:
    """Measure one block. Its journal is no output, because Snakemake would wipe it."""
    input:
        environments=steps.environments,
        workloads=steps.workloads,
    output:
        layout.BLOCK,
    log:
        layout.BLOCK_LOG,
    priority: steps.rank
    threads: steps.cores
    resources:
        gpu=steps.gpus,
        runtime=steps.minutes,
    params:
        cells=steps.cells,
        work=steps.block_digest,
    run:
        steps.start("measure", wildcards, output, log)
