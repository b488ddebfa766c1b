rule write_case:
    """Write one case's comment, with its plots and its own report, whatever has failed."""
    input:
        blocks=plan.blocks,
        answers=plan.answers,
    output:
        layout.COMMENT,
    log:
        layout.CASE_LOG,
    priority: plan.first_rank
    localrule: True
    params:
        work=plan.case_digest,
    run:
        runner.start("case", wildcards, output, log)


rule write_report:
    """Write the report and the tables of all cases."""
    input:
        blocks=plan.blocks,
        comments=plan.comments,
    output:
        verdicts=report(layout.VERDICTS, category="Verdicts"),
        text=report(layout.REPORT_TEXT, category="Verdicts"),
        samples=report(layout.SAMPLES, category="Verdicts"),
        matrix=report(layout.MATRIX, category="Verdicts"),
        plots=report(
            directory(layout.PLOT_COPIES), patterns=["{case}.{plot}.png"], category="{case}"
        ),
    log:
        layout.REPORT_LOG,
    localrule: True
    params:
        work=plan.report_digest,
    run:
        runner.start("report", wildcards, output, log)


rule check:
    """Fail, once the report is written, if a build or a workload did."""
    input:
        rules.write_report.output,
        blocks=plan.blocks,
    output:
        layout.PASSED,
    log:
        layout.CHECK_LOG,
    retries: 0
    localrule: True
    run:
        runner.start("check", wildcards, output, log)
