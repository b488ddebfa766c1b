rule build:
    """Install one locked environment. Local, because compute nodes often have no network."""
    input:
        steps.sources,
    output:
        layout.BUILD,
    log:
        layout.BUILD_LOG,
    localrule: True
    params:
        work=steps.build_digest,
    run:
        steps.start("build", wildcards, output, log)
