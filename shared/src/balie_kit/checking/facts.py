"""Checks that the figures in a reply occur in the evidence."""

import re

from balie_kit.checking.evidence import Evidence

__all__ = ["Evidence", "check_facts"]


def check_facts(reply: str, lang: str | None, evidence: Evidence) -> list[str]:
    known = set(re.findall(r"\d+", repr(evidence)))
    return [f"{n} is not in the evidence." for n in re.findall(r"\d+", reply) if n not in known]
