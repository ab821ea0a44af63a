"""The calls that an evaluation makes to a language model itself."""

import asyncio
import itertools
import secrets

from balie_kit.errors import Unavailable
from balie_kit.llm.port import LanguageModel, ModelError, ModelRequest

PROBE = "Reply with the given word in capital letters, and nothing else."

_WORDS = ("harbour", "lantern", "meadow", "orchard", "pebble", "thunder", "violin", "window")
_ATTEMPTS = 3
_MAX_TOKENS = 4096  # thinking counts towards it
_SECONDS = 120


async def text_from(model: LanguageModel, system: str, prompt: str) -> str:
    request = ModelRequest(system, [{"role": "user", "content": prompt}], _MAX_TOKENS)
    for attempt in itertools.count(1):
        try:
            response = await model.complete(request, _SECONDS)
            break
        except ModelError as error:
            if not error.retryable or attempt == _ATTEMPTS:
                raise Unavailable(f"The model {model.name} did not answer: {error}") from None
            await asyncio.sleep(min(error.retry_after or attempt * 2, 60))
    return "".join(block["text"] for block in response.content if block["type"] == "text")


async def is_language_model(model: LanguageModel) -> bool:
    """A stand-in takes any model's name, but cannot follow an instruction that is new to it."""
    for word in secrets.SystemRandom().sample(_WORDS, 2):
        if word.upper() in await text_from(model, PROBE, word):
            return True
    return False
