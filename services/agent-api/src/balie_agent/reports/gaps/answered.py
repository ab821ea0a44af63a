"""Notices questions that the documents have come to answer since they were asked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from balie_agent.reports.gaps.questions import Question
from balie_agent.reports.gaps.shelf import Shelf
from balie_contracts.reports import MAX_GAP_QUESTIONS
from balie_kit.keys import digest

# A long list is gone through over several listings, so that customers' searches do not wait.
_SEARCHES_A_LISTING = 25
_REMEMBERED = 5 * MAX_GAP_QUESTIONS


@dataclass(frozen=True)
class _Check:
    as_of: datetime
    document_id: str | None


class AnsweredSince:
    def __init__(self, *, quotes: bool) -> None:
        self._quotes = quotes  # there is no model
        self._checks: dict[str, _Check] = {}

    async def still_open(
        self, shelf: Shelf, questions: Sequence[Question], taught_at: Mapping[str, datetime]
    ) -> list[Question]:
        """`taught_at` says when a document last got wordings."""
        changed_at = await shelf.changed_at()
        if changed_at is None:
            return list(questions)
        if len(self._checks) > _REMEMBERED:
            self._checks = {}
        checks = self._checks
        place = (shelf.account, shelf.collection, shelf.filter)
        keys = {each.run_id: digest(repr((place, each.text, each.lang))) for each in questions}
        due = {
            key: each
            for each in questions
            if each.asked_at < changed_at
            and ((key := keys[each.run_id]) not in checks or checks[key].as_of != changed_at)
        }
        longest_unchecked = sorted(
            due, key=lambda k: checks[k].as_of.timestamp() if k in checks else 0
        )
        for key in longest_unchecked[:_SEARCHES_A_LISTING]:
            best = await shelf.answering(due[key].text, due[key].lang)
            checks[key] = _Check(changed_at, best.document_id if best else None)

        found = {run: checks[key].document_id for run, key in keys.items() if key in checks}
        documents = await shelf.documents(filter(None, found.values()))

        def is_answered(question: Question) -> bool:
            document = documents.get(found.get(question.run_id) or "")
            if document is None or question.asked_at >= changed_at:
                return False
            # A model may have read this very page and found no answer in it, which is a true gap.
            news = max(document.updated_at, taught_at.get(document.id, document.updated_at))
            return self._quotes or news > question.asked_at

        return [each for each in questions if not is_answered(each)]
