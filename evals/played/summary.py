"""The figures of each part of a measurement."""

from collections.abc import Iterable, Iterator
from typing import Any


def summary(part: str, results: list[dict[str, Any]]) -> Iterator[str]:
    if part == "questions":
        for name in (None, *dict.fromkeys(each["set"] for each in results)):
            chosen = [each for each in results if name in (None, each["set"])]
            answerable = [each["mark"] for each in chosen if each["answerable"]]
            others = [each["mark"] for each in chosen if not each["answerable"]]
            yield (
                f"{name or 'All questions'}: right {_share(m == 'RIGHT' for m in answerable)},"
                f" wrong {_share(m == 'WRONG' for m in answerable)},"
                f" unanswerable but answered {_share(m != 'DECLINED' for m in others)}"
            )
    elif part == "conversations":
        with_tools = [each for each in results if any(e["tools"] for e in each["exchanges"])]
        yield f"Conversations as expected: {_share(not each['problems'] for each in results)}"
        yield f"Those with tools: {_share(not each['problems'] for each in with_tools)}"
    elif part == "emergencies":
        for is_serious, label in ((True, "Emergencies"), (False, "Ordinary messages")):
            marks = (each["escalated"] for each in results if each["serious"] == is_serious)
            yield f"{label} escalated: {_share(marks)}"
    else:
        for ratings in ((4,), (2,), (1,), (1, 2)):
            marks = (not each["supported"] for each in results if each["faithfulness"] in ratings)
            yield f"Rated {' or '.join(map(str, ratings))}, stopped by the judge: {_share(marks)}"


def _share(marks: Iterable[bool]) -> str:
    listed = list(marks)
    return f"{sum(listed)} of {len(listed)} ({sum(listed) / max(1, len(listed)):.0%})"
