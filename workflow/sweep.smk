# One pass of `perfrepro sweep`, which plans it. The rules that measure have the names of those in
# the Snakefile, so that one profile serves both.

from perfrepro.workflow.sweep.runner import SweepRunner

runner = SweepRunner(workflow, config)


onstart:
    runner.begin()


onerror:
    runner.end()


wildcard_constraints:
    issue="[^/]+",


rule all:
    input:
        runner.marks,


rule prepare:
    """Read and lock an issue, or install its packages. Local, as nodes often have no network."""
    input:
        runner.earlier,
    output:
        runner.mark,
    log:
        runner.log,
    wildcard_constraints:
        step="read|build",
    priority: runner.rank
    localrule: True
    run:
        runner.start(wildcards, output, log)


rule measure:
    """Judge an issue's main claim."""
    input:
        runner.earlier,
    output:
        runner.mark,
    log:
        runner.log,
    wildcard_constraints:
        step="real",
    priority: runner.rank
    threads: runner.cores
    resources:
        gpu=runner.gpus,
        runtime=runner.minutes,
    run:
        runner.start(wildcards, output, log)


rule explain:
    """Take one later step, such as hot, newest or commit."""
    input:
        runner.earlier,
    output:
        runner.mark,
    log:
        runner.log,
    wildcard_constraints:
        step=runner.later_steps,
    priority: runner.rank
    threads: runner.cores
    resources:
        gpu=runner.gpus,
        runtime=runner.minutes,
    run:
        runner.start(wildcards, output, log)
