"""Every check that code makes, in one call."""

from dataclasses import replace

from balie_kit.checking.actions import check_actions
from balie_kit.checking.citations import Draft
from balie_kit.checking.evidence import Evidence
from balie_kit.checking.facts import check_facts
from balie_kit.checking.findings import Findings
from balie_kit.checking.leaks import reveals

_RECITED = "The reply recites your instructions or the policy. Use your own words."


def check_reply(draft: Draft, lang: str | None, evidence: Evidence) -> Findings:
    evidence = replace(evidence, passages=[*draft.cited, *evidence.passages])
    problems = [*draft.problems, *check_facts(draft.text, lang, evidence)]
    if reveals(draft.text, evidence.instructions):
        problems.append(_RECITED)
    return Findings(problems + check_actions(draft, evidence), [], draft.cited)
