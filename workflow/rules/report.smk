rule write_report:
    """Write the report, whatever has failed."""
    input:
        order=layout.REPORT_ORDER,
        blocks=steps.blocks,
    output:
        record=report(layout.VERDICTS, category="Verdicts"),
        text=report(layout.REPORT_TEXT, category="Verdicts"),
        samples=report(layout.SAMPLES, category="Verdicts"),
        plots=report(
            directory(layout.PLOT_COPIES), patterns=["{case}.{plot}.png"], category="{case}"
        ),
    log:
        layout.REPORT_LOG,
    localrule: True
    run:
        steps.start("report", input, output, log)


rule check:
    """Fail, once the report is written, if a build or a workload did."""
    input:
        order=layout.REPORT_ORDER,
        blocks=steps.blocks,
        verdicts=layout.VERDICTS,
        text=layout.REPORT_TEXT,
        samples=layout.SAMPLES,
        plots=layout.PLOT_COPIES,
    output:
        record=layout.PASSED,
    log:
        layout.CHECK_LOG,
    retries: 0
    localrule: True
    run:
        steps.start("check", input, output, log)
