"""What `balie doctor` finds out about a model."""

import pytest

from balie_agent.checkups.models import check_models
from balie_agent.config.accounts import Config
from balie_agent.settings import Settings
from balie_cli.checkups.report import PrintedReport
from tests.fakes.brains import approve, cite_first_passage, fail, pass_the_probe, reject
from tests.fakes.claude import FakeClaude
from tests.fakes.openai import FakeOpenAI
from tests.support.serving import serve


async def probed(capsys, fake, **settings):
    with serve(fake) as url:
        if isinstance(fake, FakeClaude):
            settings = {"anthropic_api_key": "key", "anthropic_base_url": url} | settings
        else:
            settings = {"openai_base_url": url, "model": "my-own-model"} | settings
        await check_models(PrintedReport(), Settings(**settings), Config())
    lines = capsys.readouterr().out.splitlines()
    return "\n".join(lines), [line for line in lines if line.startswith("FAULT")]


@pytest.mark.parametrize(
    ("state", "fault"),
    [
        ({}, None),
        ({"plays": "gpt-6"}, None),
        ({"plays": "gemini-3"}, None),
        ({"plays": "ollama", "context": 16384}, None),
        ({"plays": "ollama"}, "read only 4,096 of 12,000 tokens"),
        ({"plays": "llama.cpp"}, "refuses a prompt of 12,000 tokens"),
        ({"brain": cite_first_passage}, "did not call the tool"),
        ({"brain": fail(400)}, "HTTP 400. It says: Scripted failure"),
        ({"judge": approve}, "passed a false reply"),
        ({"judge": reject}, "refused a true reply"),
    ],
)
async def test_a_model_on_this_machine(capsys, state, fault):
    fake = FakeOpenAI(pass_the_probe, pass_the_probe)
    vars(fake).update(state)
    output, faults = await probed(capsys, fake)
    assert [fault in each for each in faults] == ([True] if fault else [])
    assert fault or "counts as free" in output


async def test_a_key_that_needs_a_workspace(capsys):
    fake = FakeClaude(pass_the_probe, pass_the_probe)
    fake.workspace = "wrkspc_1"
    _, faults = await probed(capsys, fake)
    assert "set ANTHROPIC_WORKSPACE_ID" in faults[0] and "required for this API key" in faults[0]
    assert (await probed(capsys, fake, anthropic_workspace_id="wrkspc_1"))[1] == []
