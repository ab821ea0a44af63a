"""The words by which a question names a row, in the forms that customers give them."""

import re
from string import ascii_lowercase

# "500 g" is one word, so that its g is not size G.
WORD = re.compile(
    r"\d+(?:[.,]\d+)? ?(?:kg|mg|gr?|ml|l|cm|mm|m|gb|tb|w|v)(?![^\W_])|\d+[.,]\d+|[^\W_]+"
)
_LINK = re.compile(r"https?://\S+")
_PLURALS = [("", "s"), ("", "es"), ("", "en"), ("ao", "oes"), ("ao", "aes"), ("l", "is")]
_PLURALS += [("m", "ns"), ("y", "ies"), ("z", "ces")]


def word_of(text: str) -> str:
    return text.replace(" ", "").replace(",", ".")


def cell_words(folded: str) -> set[str]:
    text = _LINK.sub("", folded)
    found = WORD.findall(text)
    words = {word_of(word) for word in found}
    for word in found:
        if word[0].isdigit() and (measured := re.fullmatch(r"([\d.,]+)( ?)([a-z]+)", word)):
            words.add(word_of(measured[1]))
            # In "Camiseta 2025 G" it is a size after all.
            if measured[2] and len(found) > 1 and re.fullmatch(r"(19|20)\d\d", measured[1]):
                words.add(measured[3])
    if len(found) > 1 and " " not in text:
        words.add("".join(found))  # a code, typed without its hyphens
    return words


def number_forms(word: str) -> set[str]:
    """Singular and plural."""
    forms = {word}
    if word.isalpha() and len(word) > 2:
        for one, many in (*_PLURALS, *((many, one) for one, many in _PLURALS)):
            if word.endswith(one) and len(form := word.removesuffix(one) + many) > 2:
                forms.add(form)
    return forms


def adjective_forms(word: str) -> set[str]:
    """`branca` for `branco`, and in Dutch `wit` for `witte` and `rood` for `rode`."""
    if not word.isalpha() or len(word) < 4:
        return set()
    if found := re.fullmatch(r"(.+)[ao]s?", word):
        return {found[1] + ending for ending in ("a", "o", "as", "os")}
    stem = word.removesuffix("e")
    long_vowel = re.sub(r"(?<![aeiou])([aeou])([^aeiou])$", r"\1\1\2", stem)
    return {stem, re.sub(r"(.)\1$", r"\1", stem), long_vowel, re.sub("z$", "s", stem)}


def slips(word: str) -> set[str]:
    """The words that are one letter away. A short word is that near to too many."""
    if not word.isalpha() or not 6 <= len(word) <= 20:
        return set()
    cuts = [(word[:i], word[i:]) for i in range(1, len(word))]
    return {
        head + letter + tail[skipped:]
        for head, tail in cuts
        for letter in ("", *ascii_lowercase)
        for skipped in (0, 1)
    } | {head + tail[1::-1] + tail[2:] for head, tail in cuts}
