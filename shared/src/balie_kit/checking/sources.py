"""Which passages really support a reply, whatever the model cited."""

from collections.abc import Iterator, Sequence

from balie_contracts.rag import Passage
from balie_kit.checking.citations import Draft, heading, same_passage
from balie_kit.checking.evidence import Evidence
from balie_kit.checking.figures.scanner import Figure, readable
from balie_kit.checking.findings import Doubt
from balie_kit.checking.known import passage_facts
from balie_kit.checking.stance import sentence_at
from balie_kit.checking.wording import stems


def find_sources(
    draft: Draft, figures: Sequence[Figure], evidence: Evidence
) -> tuple[list[Passage], list[Doubt]]:
    """`figures` are those that a page should have. Prose is the judge's to weigh."""
    if not draft.cited:
        return [], []
    # A bare small number proves nothing about where a sentence came from.
    telling = [each for each in figures if not (each.text.isdigit() and len(each.text) < 3)]
    text = readable(draft.text)
    cited_for = list(_cited_for(draft, telling))
    sources = [
        passage
        for passage in draft.cited
        if any(_has(passage, figure) for figure in telling)
        or any(not own for cited, own in cited_for if any(same_passage(passage, p) for p in cited))
    ]
    doubts = []
    for figure in telling:
        holders = [p for p in (*evidence.passages, *evidence.collection) if _has(p, figure)]
        if not holders or any(_has(source, figure) for source in sources):
            continue
        sentence = sentence_at(figure.start, text)
        words = stems(sentence[0] if sentence else text)
        best = max(holders, key=lambda each: len(words & stems(f"{heading(each)} {each.text}")))
        sources.append(best)
        if any(cited and figure in own for cited, own in cited_for):
            lacks = f'The passage cited for "{figure.text[:100]}" lacks it'
            question = f'{lacks}, and "{heading(best)}" has it. Is that about the same thing?'
            doubts.append(Doubt(question, f"{lacks}. Cite the one that says so, or correct it."))
    return sources, doubts


def _cited_for(
    draft: Draft, figures: Sequence[Figure]
) -> Iterator[tuple[Sequence[Passage], list[Figure]]]:
    """For each part of the reply, what it cites and which figures it holds."""
    before = ""
    for text, cited in draft.parts or [(draft.text, draft.cited)]:
        start, end = (len(readable(each.lstrip())) for each in (before, before + text))
        yield cited, [figure for figure in figures if start <= figure.start < end]
        before += text


def _has(passage: Passage, figure: Figure) -> bool:
    return not passage_facts(passage).isdisjoint(figure.means)
