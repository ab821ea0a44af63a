"""Whether a passage fits a short question in all but its key word, as PayPal's does bitcoin's.

Most words that a passage lacks are synonyms or filler. A key word is one that the cross-encoder
misses too: it likes the passage much better once the word is left out of the question.
"""

import re

from balie_kit.language import fold
from balie_rag.inference.models import Models
from balie_rag.retrieval.candidate import HIGHEST_LOGIT, Candidate
from balie_rag.retrieval.query import Query
from balie_rag.retrieval.terms import count_terms, subject_words

_MOST_WORDS = 4  # in a longer question, no one word is the key
_MISSED = 2.5  # logits

_WORD = re.compile(r" ?([^\W_]+)")


async def lacks_key_word(models: Models, query: Query, winner: Candidate) -> bool:
    words = subject_words(query.text)
    missing = {word for word in words if winner.terms.isdisjoint(count_terms(word))}
    if not 0 < len(missing) < len(set(words)) or len(words) > _MOST_WORDS:
        return False
    if winner.logit is None or winner.logit >= HIGHEST_LOGIT or query.is_foreign(winner.chunk):
        return False
    rest = _WORD.sub(lambda word: "" if fold(word[1]) in missing else word[0], query.text).strip()
    [without] = await models.rerank(rest, [winner.passage(winner.window)])
    return without - winner.logit >= _MISSED
