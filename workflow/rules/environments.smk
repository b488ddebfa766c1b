rule build:
    """Install one locked environment. Local, because compute nodes often have no network."""
    input:
        plan.sources,
    output:
        layout.BUILD,
    log:
        layout.BUILD_LOG,
    priority: plan.build_rank
    localrule: True
    params:
        work=plan.build_digest,
    run:
        runner.start("build", wildcards, output, log)
