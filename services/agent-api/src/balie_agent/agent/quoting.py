"""Quote mode: a passage word for word, a few sections to pick from, or else a person."""

import re
from collections.abc import Sequence
from dataclasses import replace

from balie_agent.agent import endings
from balie_agent.agent.calls import Search
from balie_agent.agent.endings import Ending
from balie_agent.agent.host import Host
from balie_agent.agent.memory import Past
from balie_agent.agent.phrases import asks_for_person, asks_if_automated, words
from balie_agent.agent.situation import Situation
from balie_agent.agent.transcript import Transcript
from balie_agent.handoffs.reasons import UNHELPFUL
from balie_contracts.rag import Passage
from balie_kit.answering.quoting import Choices, Option, Quote, choose, quote_text

_NOT_IN_THE_PAGES = "The help pages do not answer the question."
_NUMBERS = (
    "1|um|uma|primeir[oa]|uno|una|primer[oa]?|een|eerste|one|first",
    "2|dois|duas|segund[oa]|dos|twee|tweede|two|second",
    "3|tres|terceir[oa]|tercer[oa]?|drie|derde|three|third",
    "4|quatro|quart[oa]|cuatro|cuart[oa]|vier|vierde|four|fourth",
)
# What people write around a number: "a opção 2, por favor".
_AROUND = re.compile(
    r"\b(quero|quiero|o|a|el|la|de|het|the|opcao|opcion|optie|option|numero|nummer|number|nr?"
    r"|por favor|pfv?|porfa|please|pls|graag|aub)\b"
)
_NONE = re.compile(
    r"(nao |no |nee )?(nenhuma?|ningun[oa]?|geen|none|neither|nada disso|nada de eso)"
    r"( (d[ea]\w*|van|of)( \w+){0,2})?|nao( e (isso|nenhuma?))?|no|nee"
)
# It has no open end, since what follows "that is not what I want" is often the real question.
_NO_HELP = re.compile(
    r"(nao |no |nee )?("
    r"(isso )?nao (me )?(ajud(a|ou)|resolve(u)?|responde(u)?)"
    r"|nao (e|era|foi) (bem )?isso( (que|q) (eu )?((es)?t(ou|ava|o) )?\w+( saber| dizer)?)?"
    r"|(eso )?no (me )?(sirve|sirvio|ayuda|ayudo)"
    r"|(eso )?no es (eso|lo que (yo )?(te |le )?(estoy |estaba )?\w+( saber| decir)?)"
    r"|dat (bedoel ik|helpt|zoek ik|is het|vroeg ik) niet"
    r"|(that |this |it )?(didn ?t|doesn ?t|d(id|oes) not) (help|answer (it|(my|the) question))"
    r"|(that ?s |that is )?not (it|helpful|what i (a?m |was )?\w+( for| about| to know)?))"
)


def ending_for(situation: Situation, transcript: Transcript, found: Search, past: Past) -> Ending:
    if asks_if_automated(found.query):
        return Ending("small_talk", situation.text("introduction"))
    if _is_a_number(found.query):  # with no choices open, any page that has the digit would match
        if past.messages and past.messages[-1].author in ("staff", "system"):
            return endings.no_answer(situation, transcript, _NOT_IN_THE_PAGES)
        return Ending("small_talk", situation.text("greeting"))
    # "I can't make it" is about the reminder, which quote mode cannot read.
    answers_template = bool(past.messages) and past.messages[-1].kind == "template"
    match choose(found, found.query):
        case Quote(passages):
            return _quoted(situation, passages, found.query)
        # The same choices again would lead nowhere.
        case Choices(options) if _labels(options) != _labels(past.options) and not answers_template:
            asked = {"question": found.query}
            kept = [replace(o, passage=o.passage.model_copy(update=asked)) for o in options]
            return Ending("asked", situation.text("choices"), options=kept)
    return endings.no_answer(situation, transcript, _NOT_IN_THE_PAGES)


async def answer_to_choices(host: Host, situation: Situation, text: str) -> Ending | None:
    """None if the customer has moved on to something else. A tap arrives as its label."""
    past = await host.past()
    options = past.options
    if not options:
        return _turned_down(past) if _NO_HELP.fullmatch(words(text)) else None
    question = options[0].passage.question or ""
    labels = [*_labels(options), situation.text("talk_to_a_person")]
    plain, bare = words(text), _bare(text)
    picked = next(
        (
            index
            for index, label in enumerate(labels)
            if re.fullmatch(_NUMBERS[index], bare)
            or plain in (words(label), f"{index + 1} {words(label)}")
        ),
        None,
    )
    if picked is None and _is_a_number(text):  # a slip of the finger is no question
        return Ending("asked", situation.text("choices"), options=list(options))
    wants_none = _NONE.fullmatch(plain) or _NO_HELP.fullmatch(plain) or asks_for_person(text)
    if picked is None and not wants_none:
        return None
    passages = [] if picked is None else [option.passage for option in options[picked : picked + 1]]
    if passages and not past.are_options_fresh:
        passages = await _as_it_is_now(host, passages[0], question, past)
    if passages:
        return _quoted(situation, passages, question)
    reason = "None of the sections that were offered answers the question."
    return replace(endings.to_a_person("no_answer", reason), unanswered=question)


def _turned_down(past: Past) -> Ending | None:
    """Searching "that is not what I meant" would only find the same section again."""
    if not (past.questions and past.runs and past.runs[-1].outcome == "quoted"):
        return None
    ending = endings.to_a_person("unhelpful", UNHELPFUL)
    return replace(ending, unanswered=past.questions[-1])


def _bare(text: str) -> str:
    return " ".join(_AROUND.sub("", words(text)).split())


def _is_a_number(text: str) -> bool:
    return bool(re.fullmatch(r"\d\d?", _bare(text)))


async def _as_it_is_now(host: Host, offered: Passage, question: str, past: Past) -> list[Passage]:
    found = await host.search(question, past.questions[:-1])
    passages = found.passages if found else []
    return [each for each in passages if each.place == offered.place][:1]


def _quoted(situation: Situation, passages: list[Passage], question: str) -> Ending:
    quotes = (re.sub(r"(?m)^", "> ", quote_text(passage, question)) for passage in passages)
    return Ending("quoted", "\n\n".join([situation.text("quote"), *quotes]), passages)


def _labels(options: Sequence[Option]) -> list[str]:
    return [option.label for option in options]
