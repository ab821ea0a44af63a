"""Every check that code makes, in one call."""

from dataclasses import replace

from balie_kit.checking.actions import check_actions
from balie_kit.checking.citations import Draft
from balie_kit.checking.evidence import Evidence
from balie_kit.checking.facts import check_figures
from balie_kit.checking.findings import Doubt, Findings
from balie_kit.checking.known import supported_language
from balie_kit.checking.leaks import reveals
from balie_kit.checking.sources import find_sources
from balie_kit.language import detect_language

_RECITED = "The reply recites your instructions or the policy. Use your own words."
_MAX_OF_EACH = 8


def check_reply(draft: Draft, lang: str | None, evidence: Evidence) -> Findings:
    # `lang` is the conversation's language, which a model does not always keep to.
    lang = detect_language(draft.text) or supported_language(lang)
    evidence = replace(evidence, passages=[*draft.cited, *evidence.passages])
    figures = check_figures(draft.text, lang, evidence)
    sources, miscited = find_sources(draft, figures.general, evidence)
    faults = [
        *draft.problems,
        *([_RECITED] if reveals(draft.text, evidence.instructions) else []),
        *check_actions(draft, lang, evidence),
        *figures.problems,
        *figures.doubts,
        *miscited,
    ]
    distinct = list(dict.fromkeys(faults))
    problems = [fault for fault in distinct if isinstance(fault, str)]
    doubts = [fault for fault in distinct if isinstance(fault, Doubt)]
    return Findings(problems[:_MAX_OF_EACH], doubts[:_MAX_OF_EACH], sources)
