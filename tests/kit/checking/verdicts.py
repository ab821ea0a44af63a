"""What the checks make of a reply, in one word."""

from datetime import datetime
from zoneinfo import ZoneInfo

from balie_contracts.rag import Passage
from balie_kit.checking import Draft, Evidence, check_reply

NOW = datetime(2026, 12, 31, 10, 15, tzinfo=ZoneInfo("America/Sao_Paulo"))


def page(text, name="page"):
    return Passage(document_id=name, title=name, text=text, score=1)


def verdict(reply, lang="pt", **evidence):
    found = check_reply(Draft(reply, [], []), lang, Evidence(now=NOW, **evidence))
    return "blocked" if found.problems else "doubted" if found.doubts else "passes"
