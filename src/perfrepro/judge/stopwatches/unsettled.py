"""The record of a block whose first processes do not show what to compare."""

from dataclasses import replace

from perfrepro.judge.progress import Situation
from perfrepro.judge.stopwatches.processes import finding
from perfrepro.model.case import Block
from perfrepro.model.conditions import Conditions
from perfrepro.model.judgement import without_figures
from perfrepro.model.measured import Measured
from perfrepro.model.reasons.stopwatches import OneSide
from perfrepro.model.sample import Round


def without_claims(
    block: Block, firsts: Round, so_far: Measured, conditions: Conditions
) -> Measured:
    """A claim has failed if its script did, and otherwise asks its question."""
    judgements, trouble = {}, False
    situation = Situation(block, so_far.environments, (), [firsts], conditions)
    for claim in block.claims:
        watched = () if isinstance(claim.not_run, OneSide) else claim.cells
        cells = [finding(cell) for cell in watched if cell.watch]
        asking = without_figures(claim, "not-run", claim.not_run)
        ended = situation.obstacle(claim, cells, asking)
        judgements[claim.name] = ended.judged if ended else asking
        trouble |= bool(ended and ended.trouble)
    return replace(so_far, judgements=judgements, trouble=trouble, again=trouble)
