"""How a claim's measuring went, and why it ended."""

from perfrepro.model.reasons.measuring import ClaimEnded
from perfrepro.report.wording import sentence, words


@words.register
def _claim_ended(ended: ClaimEnded) -> str:
    remarks = " ".join(map(sentence, ended.remarks))
    return f"{ended.claim}: {ended.verdict}" + (f" ({remarks})" if remarks else "")
