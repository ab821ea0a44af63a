"""The judge alone, on replies that people rated for faithfulness."""

import asyncio
import random
from pathlib import Path
from typing import Any

from balie_kit.checking import judge_request, read_verdict
from balie_kit.llm.port import LanguageModel
from regression.checkers.recordings import FULLY_FAITHFUL, Reply, rated_replies

# All of those rated 1 or 2 out of 4 are judged, and this many of those rated 4.
_FAITHFUL = 90


async def all_judged(judge: LanguageModel, shared: Path, seconds: float) -> list[dict[str, Any]]:
    rated = list(rated_replies(shared / "conversations"))
    faithful = [each for each in rated if each.faithfulness == FULLY_FAITHFUL]
    chosen = random.Random(0).sample(faithful, _FAITHFUL)
    chosen += [each for each in rated if each.faithfulness in (1, 2)]
    return await asyncio.gather(*(_judged(judge, each, seconds) for each in chosen))


async def _judged(judge: LanguageModel, reply: Reply, seconds: float) -> dict[str, Any]:
    request = judge_request(reply.text, reply.evidence, reply.findings().doubts, reply.conversation)
    verdict = read_verdict(await judge.complete(request, seconds))
    return {"reply": reply.text, "faithfulness": reply.faithfulness, **vars(verdict)}
