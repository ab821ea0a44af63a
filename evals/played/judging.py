"""The judge alone, on replies that people rated for faithfulness."""

import asyncio
import json
import random
from pathlib import Path
from typing import Any

from balie_contracts.rag import Passage
from balie_kit.checking import Draft, Evidence, check_reply, judge_request, read_verdict
from balie_kit.llm.port import LanguageModel

# All of those rated 1 or 2 out of 4 are judged, and this many of those rated 4.
_FAITHFUL = 90


async def all_judged(judge: LanguageModel, shared: Path, seconds: float) -> list[dict[str, Any]]:
    lines = (shared / "conversations/rated-replies/replies.jsonl").read_bytes().splitlines()
    rated = list(map(json.loads, lines))
    faithful = [each for each in rated if each["faithfulness"] == 4]
    chosen = random.Random(0).sample(faithful, _FAITHFUL)
    chosen += [each for each in rated if each["faithfulness"] <= 2]
    return await asyncio.gather(*(_judged(judge, each, seconds) for each in chosen))


async def _judged(judge: LanguageModel, rated: dict[str, Any], seconds: float) -> dict[str, Any]:
    passages = [
        Passage(document_id="page", title="", text=text, score=0, lang="en")
        for text in rated["passages"]
    ]
    turns = [
        {"role": "user" if turn["speaker"] == "user" else "assistant", "content": turn["text"]}
        for turn in rated["history"]
    ]
    asked = [turn["content"] for turn in turns if turn["role"] == "user"]
    evidence = Evidence(passages, customer_texts=asked)
    doubts = check_reply(Draft(rated["reply"], [], []), "en", evidence).doubts
    request = judge_request(rated["reply"], evidence, doubts, turns)
    verdict = read_verdict(await judge.complete(request, seconds))
    return {"id": rated["id"], "faithfulness": rated["faithfulness"], **vars(verdict)}
