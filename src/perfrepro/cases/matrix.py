"""Gives each entry of a case's matrix to a block that measures it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from perfrepro.model.case import Block, Case, Claim, Entry, slug


def _block_for(entry: Entry, case: Case, blocks: dict[str, Block]) -> Block:
    """The one that has its cell, or else one with a cell of its column, to share rounds with."""
    column = {other.cell.name for other in case.matrix if other.column == entry.column}
    for names in ({entry.cell.name}, column):
        for block in blocks.values():
            if names & block.cells.keys():
                return block
    name = f"{case.slug}/matrix-{slug(entry.column)}"
    while name in blocks:
        name += "-"
    return replace(case.blocks[0], name=name, claims=())


def _main_claims(case: Case) -> Iterator[Claim]:
    """The first claim in each column where it is not judged anyway."""
    main = case.main_claim
    if main.slow.gauge:
        return
    judged = [claim.sides for claim in case.claims if claim.id == main.id]
    for column in dict.fromkeys(entry.column for entry in case.matrix) if main.fast else ():
        cells = {entry.cell.label: entry.cell for entry in case.matrix if entry.column == column}
        slow, fast = (cells.get(cell.label) for cell in main.sides)
        if slow and fast and slow != fast and (slow, fast) not in judged and not main.gap:
            yield replace(main, id=f"matrix:main:{main.id}", slow=slow, fast=fast, aside=True)


def with_entries(case: Case, entries: Iterable[Entry]) -> Case:
    """The claims' blocks are never joined, so a larger matrix leaves their budgets as they are."""
    places = {(entry.column, entry.cell.label): entry for entry in case.matrix}
    new = [e for e in entries if places.setdefault((e.column, e.cell.label), e) is e]
    case = replace(case, matrix=tuple(places.values()))
    blocks = {block.name: block for block in case.blocks}
    for entry in (entry for entry in new if not entry.empty):
        block, cell = _block_for(entry, case, blocks), entry.cell
        claim = Claim(case.name, f"matrix:{cell.label}", "cell", "", entry.metric, cell, aside=True)
        if claim not in block.claims:
            blocks[block.name] = replace(block, claims=(*block.claims, claim))
    for claim in _main_claims(case):
        for name, block in blocks.items():
            has_cells = all(cell.name in block.cells for cell in claim.sides)
            if has_cells and claim not in block.claims:
                blocks[name] = replace(block, claims=(*block.claims, claim))
    return replace(case, blocks=tuple(blocks.values()))
