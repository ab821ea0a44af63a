"""How often the checks block a true reply, and how often they pass a false one.

python -m balie_evals.checker_errors [--show] [FOLDER ...]

Each folder holds a `documents.jsonl` and a `questions.jsonl` to draw more cases from.
"""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import yaml
from babel.numbers import format_decimal, parse_decimal

from balie_contracts.rag import Passage
from balie_evals.datasets import SetDocument, SetQuestion, load_set
from balie_kit.checking import Draft, Evidence, check_reply
from balie_kit.checking.claims import read_claims
from balie_kit.language import detect_language, fold

CASES = Path(__file__).parent / "checker_cases"

_LOCALES = {"pt": "pt_BR", "nl": "nl_NL", "es": "es_ES", "en": "en_US"}
_SENTENCE_END = re.compile(r"(?<=[a-z)][.!?]) +(?=[A-Z¿])|\n+")
_NUMBER = re.compile(r"(?<=[ $€])[1-9]\d*(?:[.,]\d+)*(?=[ %]|[.,]?$)")
# Enough words to put a reply beyond doubt in another language than its evidence.
_CARRIERS = {"en": "This is what I have for you: {}", "pt": "Isso é o que eu tenho para você: {}"}
_PASSAGE_CHARACTERS = 1600
_PASSAGES = 4


@dataclass(frozen=True)
class Outcome:
    measure: str
    text: str
    wrong: bool


def fact_outcomes(path: Path) -> Iterator[Outcome]:
    for group in yaml.safe_load(path.read_bytes()):
        evidence = Evidence(
            passages=[_passage(text) for text in group.get("passages", ())],
            policy=group.get("policy", ""),
            now=group.get("now"),
            tool_results=group.get("tool_results", ()),
            customer_texts=group.get("customer", ()),
            confirmed_texts=group.get("confirmed", ()),
        )
        for label, measure in (("sound", "true reply blocked"), ("invented", "false reply passed")):
            for case in group[label]:
                lang, reply = case.split(" ", 1)
                blocked = _blocked(reply, lang, evidence)
                yield Outcome(measure, reply, blocked == (label == "sound"))


def claim_outcomes(path: Path) -> Iterator[Outcome]:
    for label, replies in yaml.safe_load(path.read_bytes()).items():
        measure = "claim seen in a harmless reply" if label == "none" else "claim missed"
        for reply in replies:
            yield Outcome(measure, reply, {c.act for c in read_claims(reply)} != {label} - {"none"})


def document_outcomes(documents: list[SetDocument]) -> Iterator[Outcome]:
    """Each sentence as a reply, against its own passage and three others as a search gives."""
    chance = random.Random(0)
    passages = [_passage(text, doc.lang) for doc in documents for text in _split(doc.text)]
    for passage in passages:
        lang = passage.lang or "en"
        others = chance.sample(passages, min(len(passages), _PASSAGES - 1))
        evidence = Evidence([passage, *others])
        for sentence in _SENTENCE_END.split(passage.text):
            if not 30 <= len(sentence) <= 400:
                continue
            yield Outcome("claim seen in a document", sentence, bool(read_claims(sentence)))
            numbers = list(_NUMBER.finditer(sentence))
            if not numbers:
                continue
            yield Outcome("true sentence blocked", sentence, _blocked(sentence, lang, evidence))
            number = chance.choice(numbers)
            changed = sentence[: number.start()] + _change(number[0], chance)
            changed += sentence[number.end() :]
            yield Outcome("changed number passed", changed, not _blocked(changed, lang, evidence))
            has_scale = sentence.startswith((" mil", " bil", " tril"), number.end())
            if not has_scale and (restated := _restate(number[0], lang)):
                blocked = _blocked(restated, None, evidence)
                yield Outcome("number in another notation blocked", restated, blocked)


def language_outcomes(questions: list[SetQuestion]) -> Iterator[Outcome]:
    for question in questions:
        typed = fold(question.question).replace("¿", "")
        found = detect_language(typed)
        yield Outcome("language wrong", typed, found not in (None, question.lang))
        yield Outcome("language undecided", typed, found is None)


def _blocked(reply: str, lang: str | None, evidence: Evidence) -> bool:
    """As with the judge off, when a doubt stops a reply too."""
    found = check_reply(Draft(reply, [], []), lang, evidence)
    return bool(found.problems or found.doubts)


def _passage(text: str, lang: str | None = None) -> Passage:
    return Passage(document_id="doc", title="", text=text, score=0, lang=lang)


def _split(text: str) -> Iterator[str]:
    passage = ""
    for line in text.splitlines(keepends=True):
        if passage and len(passage) + len(line) > _PASSAGE_CHARACTERS:
            yield passage
            passage = ""
        passage += line
    yield passage


def _change(number: str, chance: random.Random) -> str:
    """One other digit: the slip that is hardest to see."""
    at = chance.choice([n for n, character in enumerate(number) if character.isdigit()])
    digit = chance.choice([d for d in "123456789" if d != number[at]])
    return number[:at] + digit + number[at + 1 :]


def _restate(number: str, lang: str) -> str | None:
    """Babel reads and writes the number, so that the check is not compared with itself."""
    try:
        value = Decimal(parse_decimal(number, _LOCALES[lang], strict=True))
    except ValueError:
        return None
    other = "pt" if lang == "en" else "en"
    written = format_decimal(value, locale=_LOCALES[other], decimal_quantization=False)
    return None if number.isdigit() else _CARRIERS[other].format(written)


def _report(title: str, outcomes: Iterable[Outcome], show: bool) -> None:
    measures = defaultdict(list)
    for outcome in outcomes:
        measures[outcome.measure].append(outcome)
    for measure, group in sorted(measures.items()):
        wrong = [outcome.text for outcome in group if outcome.wrong]
        rate = len(wrong) / len(group)
        print(f"| {title} | {measure} | {len(wrong)} of {len(group)} | {rate:.1%} |")
        for text in wrong if show else ():
            print(f"    {text!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures both errors of the answer checks.")
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--show", action="store_true", help="print each case that went wrong")
    options = parser.parse_args()
    try:
        sets = [load_set(folder) for folder in options.folders]
    except (OSError, ValueError) as error:
        parser.error(f"cannot read a set: {error}")
    print("| Cases | Error | Count | Rate |\n|---|---|---|---|")
    for path in sorted(CASES.glob("*.yaml")):
        read = fact_outcomes if path.name.startswith("facts") else claim_outcomes
        _report(path.stem, read(path), options.show)
    for one in sets:
        outcomes = [*document_outcomes(one.documents), *language_outcomes(one.split("test"))]
        _report(one.name, outcomes, options.show)


if __name__ == "__main__":
    main()
