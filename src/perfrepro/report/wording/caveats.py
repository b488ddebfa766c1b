"""What was noticed beside a verdict, and could not be accounted for."""

from perfrepro.model.reasons import caveats
from perfrepro.model.unfinished import Work
from perfrepro.report.wording import words
from perfrepro.report.wording.names import subject

_MEND = "Mend that error, or let it end the run."
# What the side did, with a place for the work's name and one for its line; and the remedy.
_UNFINISHED = {
    Work.THREAD: ("has a thread{name}{at} that works on after the clock stops", "Wait for it."),
    Work.TASK: ("has a task{name}{at} that is not done when the clock stops", "Wait for it."),
    Work.CHILD: ("left a process{name}{at} running", "Wait for it, or end it."),
    Work.COROUTINE: ("never awaited a coroutine{name}{at}", "Await it."),
    Work.LAZY_RESULT: (
        "has a result{name}{at} that may be computed only when it is read",
        "Compute it on the clock.",
    ),
    Work.LEFT_OUT_LINE: ("has a notebook line{name} that was not run", "Write it as Python."),
    Work.EXCEPTION: ("caught {what}{at}", _MEND),
    Work.TRACEBACK: ("printed a traceback of {what}{at}", _MEND),
    Work.FAILED_TASK: ("has a task that failed with {what}{at} and was never asked about", _MEND),
    Work.FAILED_CHILD: ("started a process{name}{at} that failed", _MEND),
    Work.ERROR_MESSAGE: ("ends with an error message", "Mend that error."),
}
_START_ALIKE = "Make every run start alike: ignore or remove what an earlier one left."
_JUDGE_THE_FIGURE = "Judge the number that it prints, with --figure (in a case: figure)."


def _at(where: str) -> str:
    return f" at {where}" if where else ""


def _who(found: caveats.UnfinishedWork | caveats.WentAnotherWay) -> str:
    return subject(found.side) + (", like the other," if found.shared else "")


@words.register
def _unfinished_work(found: caveats.UnfinishedWork) -> str:
    work = found.work
    did, remedy = _UNFINISHED[work.kind]
    did = did.format(what=work.what, name=work.what and f" ({work.what})", at=_at(work.where))
    more = f" It leaves work unfinished in {found.more + 1} places." if found.more else ""
    return f"{_who(found)} {did}, so its time may not hold all its work. {remedy}{more}"


@words.register
def _went_another_way(found: caveats.WentAnotherWay) -> str:
    return (
        f"{_who(found)} caught {found.exception}{_at(found.where)} and went another way, so it "
        "may not measure what it is meant to."
    )


@words.register
def _result_returned_again(found: caveats.ResultReturnedAgain) -> str:
    return (
        f"{subject(found.side)} does its work once, and later calls seem to return it again. "
        "Vary the input from call to call, or state the change as a cause."
    )


@words.register
def _paces_itself(found: caveats.PacesItself) -> str:
    remedy = _JUDGE_THE_FIGURE if found.is_script else "Make each call do a fixed amount of work."
    return (
        f"{subject(found.side)} decides for itself how long it runs ({found.by} at {found.where}, "
        f"{found.share:.0%} of its time), and that time says nothing of speed. {remedy}"
    )


@words.register
def _own_timings_apart(found: caveats.OwnTimingsApart) -> str:
    return (
        "The sides take equally long as a whole, but print timings that are "
        f"{found.factor:.1f} times apart. {_JUDGE_THE_FIGURE}"
    )


@words.register
def _stopwatch_paced(found: caveats.StopwatchPaced) -> str:
    return (
        f"{subject(found.side)} times a loop that a clock ends, which says nothing of speed. "
        "Give it fixed work."
    )


@words.register
def _first_process_unlike(found: caveats.FirstProcessUnlike) -> str:
    left = f', and left "{found.file}" for them' if found.file else ""
    return (
        f"{subject(found.side)} is not alike in all rounds: its first process took "
        f"{found.factor:.1f} times as long as later ones{left}. {_START_ALIKE}"
    )


@words.register
def _left_by_earlier_run(found: caveats.LeftByEarlierRun) -> str:
    if found.factor is None:
        return (
            f'{subject(found.side)} found "{found.file}", which it makes itself where that is '
            f"missing, so it may have been spared that work. {_START_ALIKE}"
        )
    return (
        f'{subject(found.side)} found "{found.file}", which it had left in an earlier measurement '
        f"that took {found.factor:.1f} times as long. {_START_ALIKE}"
    )


@words.register
def _reads_other_sides_file(found: caveats.ReadsOtherSidesFile) -> str:
    return (
        f'{subject(found.side)} reads "{found.file}", which the other side writes, so it may be '
        "spared that work. Give each side files of its own."
    )


@words.register
def _edited_while_measured(found: caveats.EditedWhileMeasured) -> str:
    return f'{subject(found.side)} changed while it was measured, in "{found.file}". Run it again.'


@words.register
def _same_code_loaded(found: caveats.SameCodeLoaded) -> str:
    return (
        f"Both sides load {found.package} from the same place, as under an editable install, so "
        'its two versions were not compared. Give each side its own: "PYTHONPATH=FOLDER SCRIPT".'
    )


@words.register
def _locked_package_hidden(found: caveats.LockedPackageHidden) -> str:
    return (
        f"{subject(found.side)} loaded {found.package} from outside its environment, so the "
        "locked release was not measured. Take it off PYTHONPATH."
    )


@words.register
def _variable_held_back(found: caveats.VariableHeldBack) -> str:
    return (
        f"{subject(found.side)} asked for {found.name}, which was held back as a secret. If it "
        f"changes the work, add --pass-variable {found.name}."
    )


@words.register
def _measured_without_gpu(found: caveats.MeasuredWithoutGpu) -> str:
    if not found.is_known:
        return (
            "The report may come from a GPU, and this was measured on a CPU. If so, it needs a GPU "
            "to be settled."
        )
    needs = " It needs a GPU to be settled." if found.needs_one else ""
    return f"The report is about a GPU, and this was measured on a CPU.{needs}"


@words.register
def _no_side_on_gpu(_: caveats.NoSideOnGpu) -> str:
    return "No side was seen to use the GPU, so these are times of the CPU."


@words.register
def _side_off_gpu(found: caveats.SideOffGpu) -> str:
    check = " Check that its environment has the framework's CUDA build." if found.fell_back else ""
    return f"{subject(found.side)} was not seen to use the GPU.{check}"


@words.register
def _gpu_start_left_out(found: caveats.GpuStartLeftOut) -> str:
    return (
        f"Opening the GPU took {found.seconds:.2g} s, which is not counted. With it, the verdict "
        "would be another."
    )


@words.register
def _spread_over_gpus(found: caveats.SpreadOverGpus) -> str:
    return (
        f"{subject(found.side)} calls {found.call}, and got one GPU. perfrepro cannot judge work "
        "that is spread over several."
    )


@words.register
def _busy_rounds(found: caveats.BusyRounds) -> str:
    return (
        f"Other processes took {found.share:.0%} of the cores in {found.busy} of {found.rounds} "
        "rounds, which lengthens the times and widens the interval. Repeat it on an idle machine "
        "for exact figures."
    )


@words.register
def _data_out_of_reach(reason: caveats.DataOutOfReach) -> str:
    why = "the sandbox denied it" if reason.is_there else "is not on this machine"
    remedy = "Add --allow-read PATH." if reason.is_there else "Put that data into the case."
    return (
        f'{subject(reason.side)} went on without "{reason.path}", which {why}, so it may have '
        f"worked on other data, or on none. {remedy}"
    )
