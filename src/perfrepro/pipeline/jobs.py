"""The jobs of the workflow. Builds and blocks record a failure as data, and succeed."""

import shutil
import signal
import sys
from pathlib import Path

from perfrepro import stored
from perfrepro.diagnose.gaps import with_diagnoses
from perfrepro.errors import BuildError, InputError
from perfrepro.files import write_whole
from perfrepro.host import turns
from perfrepro.host.gpu import find_gpu
from perfrepro.lifetime import die_with_parent
from perfrepro.measure import Say, measure_block
from perfrepro.model.environment import Environment
from perfrepro.model.measured import Measured
from perfrepro.owned import OwnedFolder
from perfrepro.pipeline.orders import BlockOrder, BuildOrder, ReportOrder, make_way_for_report
from perfrepro.record import layout


def _build(order_file: Path, record: Path, say: Say) -> None:
    from perfrepro.environments.build import build

    order = stored.load(BuildOrder, order_file)
    gpu = find_gpu() if order.check_driver else None
    with turns.between_turns():
        stored.save(record, build(order.spec, say, gpu.require if gpu else None))


def _measure(order_file: Path, record: Path, say: Say) -> None:
    order = stored.load(BlockOrder, order_file)
    environments = {name: stored.load(Environment, Path(p)) for name, p in order.builds.items()}
    if order.own:
        environments[order.own.name] = order.own
    journal = Path(layout.JOURNAL.format(block=order.block.name))
    measured = measure_block(order.block, environments, order.conditions, journal, say)
    stored.save(
        record, with_diagnoses(measured, order.block, order.conditions, journal.parent, say)
    )
    make_way_for_report()  # the user may have edited the last report in the meantime


def _report(order_file: Path, record: Path, say: Say) -> None:
    with turns.between_turns():
        from perfrepro.report.write import write_report

        order = stored.load(ReportOrder, order_file)
        blocks = [stored.load(Measured, Path(path)) for path in order.records]
        write_report(record.parent, order.cases, blocks, order.conditions, order.command)
    Path(layout.PLOT_COPIES).mkdir(exist_ok=True)
    ours = OwnedFolder(record.parent)
    for plot in record.parent.glob("plots/*.png"):
        if ours.is_ours(f"plots/{plot.name}"):
            shutil.copy(plot, layout.PLOT_COPIES)
    say(f"wrote {layout.REPORT_TEXT}")


def _check(order_file: Path, record: Path, say: Say) -> None:
    records = stored.load(ReportOrder, order_file).records
    troubled = [path for path in records if stored.load(Measured, Path(path)).trouble]
    if troubled:
        raise BuildError(
            f"a build or a workload failed in {len(troubled)} of {len(records)} blocks; "
            f"{layout.REPORT_TEXT} says why, and the next run tries again"
        )
    write_whole(record, "")


def _interrupt_once(*_: object) -> None:
    """Ctrl-C may arrive twice, from the terminal and from `run`, and cleaning up must go on."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


def main(job: str, parent: str, order: str, record: str, log: str) -> int:
    die_with_parent(int(parent))
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, _interrupt_once)
    subject = "/".join(Path(log).with_suffix("").parts[2:]).partition(".")[0] or job

    def say(text: str) -> None:
        print(f"[{subject}] {text}", file=sys.stderr, flush=True)
        with open(log, "a", encoding="utf-8") as file:
            print(text, file=file)

    jobs = {"build": _build, "measure": _measure, "report": _report, "check": _check}
    try:
        jobs[job](Path(order), Path(record), say)
    except (InputError, BuildError, OSError) as error:
        print(f"perfrepro: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
