"""Stand-ins that act as a capable model would, to test what is done with a model's replies."""

import json
import re
from contextlib import contextmanager

from balie_evals import model_calls
from balie_evals.questions import judge
from tests.fakes.brains import cite_first_passage, say
from tests.fakes.claude import FakeClaude
from tests.support.serving import serve


def marks(supported=(True,), relevancy="full"):
    claims = [{"claim": f"claim {n}", "supported": each} for n, each in enumerate(supported)]
    return say(f"```json\n{json.dumps({'claims': claims, 'relevancy': relevancy})}\n```")


def capable(brain=cite_first_passage, marking=lambda answer: marks()):
    def think(request):
        if request.system == model_calls.PROBE:
            return say(request.text.upper())
        if request.system != judge.INSTRUCTIONS:
            return brain(request)
        answer = re.search(r"<answer>(.*)</answer>", request.text, re.DOTALL)[1]
        if "Opening hours" not in request.text:
            return marking(answer)
        return marks(["seven" not in answer], "none" if "Parking" in answer else "full")

    return think


@contextmanager
def claude(monkeypatch, brain):
    fake = FakeClaude(brain)
    with serve(fake) as fake.url:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", fake.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")
        yield fake
    assert not fake.refusals
    assert not fake.brain_errors
