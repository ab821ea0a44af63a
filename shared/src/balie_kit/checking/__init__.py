"""The checks that a model's reply must pass before a customer sees it."""

from balie_kit.checking.citations import Draft, read_draft
from balie_kit.checking.evidence import Action, Evidence
from balie_kit.checking.findings import Doubt, Findings
from balie_kit.checking.judge import Verdict, judge_request, read_verdict
from balie_kit.checking.reply import check_reply

__all__ = [
    "Action",
    "Doubt",
    "Draft",
    "Evidence",
    "Findings",
    "Verdict",
    "check_reply",
    "judge_request",
    "read_draft",
    "read_verdict",
]
