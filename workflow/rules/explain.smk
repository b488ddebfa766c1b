rule confirm:
    """With `explain`: take a case's main claim from its blocks, for the steps that follow."""
    input:
        blocks=plan.blocks,
    output:
        layout.ANSWER.replace("{step}", "real"),
    log:
        layout.ANSWER_LOG.replace("{step}", "real"),
    priority: plan.rank
    localrule: True
    params:
        work=plan.step_digest,
    run:
        runner.start("step", wildcards, output, log)


rule explain:
    """Take one later step for a case, such as hot, since or commit."""
    input:
        answers=plan.needed_answers,
        environments=plan.case_environments,
    output:
        layout.ANSWER,
    log:
        layout.ANSWER_LOG,
    wildcard_constraints:
        step="|".join(plan.later_steps),
    priority: plan.rank
    threads: plan.cores
    resources:
        gpu=plan.gpus,
        runtime=plan.step_minutes,
    params:
        work=plan.step_digest,
    run:
        runner.start("step", wildcards, output, log)
