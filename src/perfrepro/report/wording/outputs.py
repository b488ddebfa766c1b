"""Why two sides' outputs differ or are unchecked, and remarks on those that match."""

from perfrepro.model.reason import Reason
from perfrepro.model.reasons import outputs
from perfrepro.model.reasons.outputs import Doubt, Obstacle
from perfrepro.report.wording import clause, clause_words, sentence, words

_OBSTACLES = {
    Obstacle.SIDE_UNFINISHED: "a side did not finish",
    Obstacle.ONLY_TIMES: "only the times are compared",
    Obstacle.NO_NUMBERS: "the workload returns no numbers",
    Obstacle.NOTHING_PRINTED: "no result is printed, apart from settings, counters and timings",
    Obstacle.BEFORE_THE_WORK: "the only equal values are printed before most of the work",
    Obstacle.BESIDE_COSTS: "the outputs are not alike, but may hold a profiler's or meter's report",
    Obstacle.EMPTY: "both results are empty",
    Obstacle.NAN: "both results hold NaN",
    Obstacle.VARIES: "a result changes from run to run; seed what is random",
    Obstacle.NOT_REPEATED: "no round was repeated, to see which values change from run to run",
    Obstacle.GROUPED_OTHERWISE: "the results are grouped differently",
    Obstacle.OTHER_KEYS: "the results have other keys, or another index",
    Obstacle.OTHER_WORDS: "the sides print different words",
    Obstacle.OTHER_ORDER: "the same values are printed in another order",
    Obstacle.ROUNDED_ZERO: "two tiny values differ, which may both be a rounded zero",
    Obstacle.ELIDED: "the middle of a long array is not printed",
    Obstacle.MORE_THAN_KEPT: "more is printed than is kept",
    Obstacle.LARGE_SPARSE: "the result is a sparse matrix that is too large to compare",
    Obstacle.MANY_ARRAYS: "the result holds too many separate parts to compare",
}
_DOUBTS = {
    None: "",
    Doubt.COST: ", which may be what the work cost in time or memory",
    Doubt.CONSTANTS: ", which may be settings, as each is a constant of its script",
    Doubt.UNSEEDED: ", but that changes from run to run, as unseeded random data does",
    Doubt.LAYOUT: ", but the outputs are laid out differently",
}
_OF_UNLIKE_OUTPUTS = (
    Obstacle.BESIDE_COSTS,
    Obstacle.VARIES,
    Obstacle.GROUPED_OTHERWISE,
    Obstacle.OTHER_KEYS,
    Obstacle.OTHER_ORDER,
    Obstacle.ROUNDED_ZERO,
)


def is_plain_difference(reason: Reason | None) -> bool:
    """Of unchecked outputs: they are unlike, and nothing that was seen explains it."""
    if isinstance(reason, outputs.PrintedOtherwise):
        return reason.doubt is None
    is_other_words = reason == outputs.NotComparable(Obstacle.OTHER_WORDS)
    return is_other_words or isinstance(reason, outputs.SizesDiffer)


def shows_difference(reason: Reason | None) -> bool:
    """Of unchecked outputs: they were compared, and something was unlike."""
    if isinstance(reason, outputs.InLaterCall):
        return True
    if isinstance(reason, outputs.NotComparable):
        return reason.obstacle in _OF_UNLIKE_OUTPUTS
    return isinstance(
        reason,
        outputs.PrintedOtherwise
        | outputs.WrittenOtherwise
        | outputs.TooLargeToCompare
        | outputs.RelativeError
        | outputs.PrecisionLowered,
    )


def unchecked(reason: Reason | None) -> str:
    """What can be said of unchecked outputs, without the reason itself."""
    if is_plain_difference(reason):
        return "the outputs are not alike"
    if shows_difference(reason):
        return "it cannot be told whether the results are the same"
    return "the results were not compared"


@words.register
def _not_comparable(reason: outputs.NotComparable) -> str:
    return _OBSTACLES[reason.obstacle]


@words.register
def _other_type(reason: outputs.ResultOfOtherType) -> str:
    return f"the result holds a {reason.type_name}, which is not numbers"


@words.register
def _too_large(reason: outputs.TooLargeToCompare) -> str:
    return (
        f"the results are close but not identical, and their {reason.size:,} numbers were not "
        f"compared one by one; return at most {reason.most:,}"
    )


@words.register
def _error(reason: outputs.RelativeError) -> str:
    return f"largest relative error {reason.error:.2g}"


@words.register
def _sizes(reason: outputs.SizesDiffer) -> str:
    what = "numbers are printed" if reason.printed else "numbers"
    return f"{reason.ours} {what} against {reason.theirs}"


@words.register
def _shapes(reason: outputs.ShapesDiffer) -> str:
    return f"shape {reason.ours} against {reason.theirs}"


@words.register
def _holes(_: outputs.HolesDiffer) -> str:
    return "a value is NaN, infinite or masked on one side only"


@words.register
def _exact(_: outputs.ExactValuesDiffer) -> str:
    return "a whole number or a text has another value"


@words.register
def _precision(reason: outputs.PrecisionLowered) -> str:
    return f"a lower precision gives an error of {reason.error:.2g}; set tolerance to allow it"


@words.register
def _later(reason: outputs.InLaterCall) -> str:
    return f"in call {reason.call}, {sentence(reason.how)}"


@words.register
def _nothing(reason: outputs.OneSideReturnsNothing) -> str:
    return f"in call {reason.call}, only one side returns numbers"


@words.register
def _adds_up(reason: outputs.RoundingAddsUp) -> str:
    return f"up to call {reason.last_equal_call}; then rounding errors add up"


@words.register
def _printed(reason: outputs.PrintedOtherwise) -> str:
    # Only here is it shortened, so that a secret is still whole when it is concealed.
    ours, theirs = reason.ours[:40], reason.theirs[:40]
    if ours and theirs:
        return f"{ours} is printed against {theirs}{_DOUBTS[reason.doubt]}"
    return f'only one side prints "{ours or theirs}"'


@words.register
def _written(reason: outputs.WrittenOtherwise) -> str:
    return f'"{reason.file}" may hold a result, and the sides do not write it alike'


@words.register
def _set_aside(_: outputs.VaryingValuesSetAside) -> str:
    return "values that change from run to run were not compared"


@clause_words.register
def _not_comparable_clause(reason: outputs.NotComparable) -> str:
    shorter = {
        Obstacle.NOTHING_PRINTED: "no result is printed",
        Obstacle.VARIES: "a result changes from run to run",
    }
    return shorter.get(reason.obstacle, _OBSTACLES[reason.obstacle])


@clause_words.register
def _too_large_clause(reason: outputs.TooLargeToCompare) -> str:
    return f"{reason.size:,} numbers are too many to compare one by one"


@clause_words.register
def _error_clause(reason: outputs.RelativeError) -> str:
    return f"the largest relative error is {reason.error:.2g}"


@clause_words.register
def _sizes_clause(reason: outputs.SizesDiffer) -> str:
    return f"one side has {reason.ours:,} numbers and the other {reason.theirs:,}"


@clause_words.register
def _shapes_clause(reason: outputs.ShapesDiffer) -> str:
    return f"the shapes are {reason.ours} and {reason.theirs}"


@clause_words.register
def _precision_clause(reason: outputs.PrecisionLowered) -> str:
    return f"a lower precision gives an error of {reason.error:.2g}"


@clause_words.register
def _later_clause(reason: outputs.InLaterCall) -> str:
    return f"{clause(reason.how)} in call {reason.call}"


@clause_words.register
def _adds_up_clause(reason: outputs.RoundingAddsUp) -> str:
    return f"rounding errors add up after call {reason.last_equal_call}"


@clause_words.register
def _printed_clause(reason: outputs.PrintedOtherwise) -> str:
    if reason.label and reason.ours and reason.theirs:
        values = f"{reason.ours[:40]} against {reason.theirs[:40]}"
        return f"“{reason.label}” is {values}{_DOUBTS[reason.doubt]}"
    return words(reason)
