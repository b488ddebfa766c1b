rule measure_main:
    """Judge one case's main claim, before any other claim of any case."""
    input:
        environments=plan.main_environments,
    output:
        layout.MAIN,
    log:
        layout.MAIN_LOG,
    priority: plan.main_rank
    threads: plan.cores
    resources:
        gpu=plan.gpus,
    params:
        work=plan.main_digest,
    run:
        runner.start("main", wildcards, output, log)


rule measure:
    """Measure one block. Its journal is no output, because Snakemake would wipe it."""
    input:
        environments=plan.environments,
        workloads=plan.workloads,
        main=plan.main,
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
