from dataclasses import replace

from perfrepro.model.case import Cell, Claim
from perfrepro.model.judgement import Judgement
from perfrepro.model.reason import Verbatim
from perfrepro.model.reasons.measuring import FasterButUnchecked
from perfrepro.model.workaround import ChangeKind, Workaround
from perfrepro.report import markdown, sentences, view, workarounds

CLAIM = Claim("c", "gap", "slower", "a is slower", "total", Cell("a", "e", "a.py", 1, 60))
JUDGED = Judgement("c", "gap", "slower", "a is slower", "stopwatch", "e", "e", "reproduced", 1.1)
JUDGED = replace(JUDGED, ratio=2.3, low=2.0, high=2.6)


def test_a_slowdown_far_below_the_reported_one_says_so():
    def said(reported):
        return view.plain(sentences.verdict(CLAIM, replace(JUDGED, reported=reported), "here"))

    assert "far less than the 100 times" in said("100× (1 s against 10 ms)")
    assert "far less" not in said("4") + said("100 s against 50 s") + said(None)


def test_without_a_result_only_another_release_is_mentioned():
    why = FasterButUnchecked(None)
    judged = replace(JUDGED, verdict="inconclusive", reason=why)
    tried = [
        Workaround("the code of comment 1", judged, kind=ChangeKind.VARIANT),
        Workaround("pip install a==2", judged, kind=ChangeKind.RELEASE),
    ]
    said = view.plain(workarounds.sentence(tried))
    assert said == "pip install a==2 makes it 2.3 times faster, but the results were not compared."
    assert "results of the timed code could not be" in view.plain(workarounds.sentence(tried[:1]))


def test_a_rejection_names_the_outputs_whatever_else_went_wrong():
    judged = replace(JUDGED, verdict="inconclusive", outputs="differ", reason=Verbatim("disturbed"))
    table = workarounds.table([Workaround("A=1", judged)])
    assert "the outputs differ; disturbed" in markdown.render(view.page(table))


def test_only_a_verdict_on_a_small_gap_warns_of_other_hardware():
    small = replace(JUDGED, ratio=1.3)
    assert "other hardware" in sentences.other_hardware([JUDGED, small])
    assert not sentences.other_hardware([JUDGED, replace(small, verdict="inconclusive")])
