rule write_case:
    """Write one case's comment, with its plots and its own report, whatever has failed."""
    input:
        blocks=steps.blocks,
    output:
        layout.COMMENT,
    log:
        layout.CASE_LOG,
    priority: len(steps.plan.cases) + 1
    localrule: True
    params:
        work=steps.case_digest,
    run:
        steps.start("case", wildcards, output, log)


rule write_report:
    """Write the report and the tables of all cases."""
    input:
        blocks=steps.blocks,
        comments=steps.comments,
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
        work=steps.report_digest,
    run:
        steps.start("report", wildcards, output, log)


rule check:
    """Fail, once the report is written, if a build or a workload did."""
    input:
        rules.write_report.output,
        blocks=steps.blocks,
    output:
        layout.PASSED,
    log:
        layout.CHECK_LOG,
    retries: 0
    localrule: True
    run:
        steps.start("check", wildcards, output, log)
