"""How often chat reaches its answer: in what a model is shown, and in quote mode.

Settings were chosen on the calibrate half of each set, so only the test half is measured.
"""

from collections.abc import Sequence
from pathlib import Path

import httpx

from balie_evals.datasets import QuestionSet, load_conversation_set
from balie_evals.questions.asking import Collection, each_of
from balie_evals.questions.evaluation import fingerprint_of, reach_metrics
from balie_evals.questions.fields import GoldenQuestion
from balie_evals.results.intervals import mean
from balie_evals.results.models import Asked, Section
from balie_kit.checking.citations import heading
from balie_rag.inference.models import DEFAULT_EMBEDDER
from balie_rag.inference.store import default_cache, prepare
from balie_rag.inference.tokenizer import Tokenizer

SETS = ("chat-mattress-shop", "chat-fantasy-sports", "follow-ups")
MOST_TOKENS = 3500  # of passages for one question, on average


def is_present(root: Path) -> bool:
    return all((root / name / "questions.jsonl").exists() for name in SETS)


def measure(rag: httpx.Client, demo: Sequence[Asked], root: Path) -> list[Section]:
    """`demo` is the demo's test questions, which were asked already."""
    asked = {"the demo": demo} if demo else {}
    if is_present(root):
        asked |= {name: _ask(rag, load_conversation_set(root / name)) for name in SETS}
    tokenizer = Tokenizer(prepare(DEFAULT_EMBEDDER, "embedder", default_cache()) / "tokenizer.json")
    return [_section(name, each, tokenizer) for name, each in asked.items()]


def _ask(rag: httpx.Client, whole: QuestionSet) -> list[Asked]:
    collection = Collection(rag, whole.name)
    collection.put(whole.documents)
    return each_of(
        lambda each: collection.search(
            GoldenQuestion(**each.model_dump()), {}, each.earlier_messages
        ),
        whole.split("test"),
    )


def _section(name: str, asked: Sequence[Asked], tokenizer: Tokenizer) -> Section:
    sizes = [sum(tokenizer.count(f"{heading(p)} {p.text}") for p in each.shown) for each in asked]
    tokens = mean("Passage tokens sent", sizes, "count")
    section = Section(
        name=f"Reach on {name}",
        subject="test half",
        fingerprint=fingerprint_of(
            [GoldenQuestion.model_validate(each, from_attributes=True) for each in asked]
        ),
        metrics=reach_metrics(asked) | {"tokens": tokens},
    )
    if tokens.value > MOST_TOKENS:
        section.faults.append(f"{section.name}: over {MOST_TOKENS:,} tokens of passages are sent.")
    return section
