"""Rewrites a chat message as the kind of question the models were trained on."""

import re

from balie_kit.small_talk import without_courtesies

# Only shorthand that is no word in any of the four languages, or means the same where it is.
_SHORTHAND = {
    "vc": "você", "vcs": "vocês", "pra": "para", "q": "que", "oq": "o que", "qdo": "quando",
    "qnd": "quando", "qto": "quanto", "qnt": "quanto", "pq": "por que", "xq": "por qué",
    "tb": "também", "tbm": "também", "td": "tudo", "mt": "muito", "mto": "muito", "msm": "mesmo",
    "hj": "hoje", "nao": "não", "cmg": "comigo", "uds": "ustedes", "mn": "mijn", "ff": "even",
    "ur": "your", "cant": "can't", "dont": "don't", "im": "I'm", "i": "I",
}  # fmt: skip
_WORD = re.compile(r"(?<!\S)[a-z]++(?=[,?!]*+(?!\S))")
_EMOJI = re.compile("[\U0001f000-\U0001faff\u2600-\u27bf\ufe0f\u200d]")


def as_question(message: str) -> str:
    text = " ".join(_EMOJI.sub(" ", message).split())
    if text.isupper():
        text = text.lower()
    text = _WORD.sub(lambda word: _SHORTHAND.get(word[0], word[0]), without_courtesies(text))
    if not any(map(str.isalnum, text)):
        return message
    text = re.sub(r"([?!])[?!]+", r"\1", text[0].upper() + text[1:])
    return f"{text}?" if text[-1].isalnum() else text
