import pytest

from balie_kit.errors import Misconfigured
from balie_kit.llm.prices import Price
from balie_kit.llm.providers import build_models
from balie_kit.settings import CommonSettings

KEY = {"anthropic_api_key": "key"}
LOCAL = {"openai_base_url": "http://127.0.0.1:11434", "model": "qwen3"}
SONNET, HAIKU = "Claude claude-sonnet-5-6", "Claude claude-haiku-5-5"
QWEN = "OpenAICompatible qwen3"


@pytest.mark.parametrize(
    ("settings", "main", "judge"),
    [
        ({}, None, None),
        ({"judge_model": "claude-haiku-5-5"}, None, None),
        (KEY, SONNET, HAIKU),
        (KEY | {"judge_model": "OFF"}, SONNET, None),
        (LOCAL, QWEN, QWEN),
        (KEY | LOCAL, QWEN, QWEN),
        (KEY | LOCAL | {"judge_model": "claude-haiku-5-5"}, QWEN, HAIKU),
        (KEY | LOCAL | {"model": "claude-sonnet-5-6", "judge_model": "qwen3"}, SONNET, QWEN),
    ],
)
async def test_the_environment_chooses_the_models(settings, main, judge):
    models = build_models(CommonSettings(**settings))
    chosen = [m and f"{type(m).__name__} {m.name}" for m in (models.main, models.judge)]
    await models.close()
    assert chosen == [main, judge]


@pytest.mark.parametrize(
    ("settings", "variable"),
    [
        ({"openai_base_url": "localhost:11434"}, "BALIE_OPENAI_BASE_URL"),
        ({"openai_base_url": "http://localhost:port"}, "BALIE_OPENAI_BASE_URL"),
        (KEY | {"anthropic_base_url": "https://"}, "ANTHROPIC_BASE_URL"),
        ({"anthropic_api_key": "“secret”"}, "ANTHROPIC_API_KEY"),
    ],
)
def test_a_bad_setting_is_named_at_start_up(settings, variable):
    with pytest.raises(Misconfigured, match=variable) as caught:
        build_models(CommonSettings(**settings))
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("host", "model", "is_free"),
    [
        ("127.0.0.1", "my-own", True),
        ("[::1]", "my-own", True),
        ("192.168.1.20", "my-own", True),
        ("localhost", "my-own", True),
        ("host.docker.internal", "my-own", True),
        ("ollama", "my-own", True),
        ("localhost", "gpt-4o", False),  # through a gateway
        ("localhost", "priced", False),
        ("models.example.com", "my-own", False),
    ],
)
async def test_a_local_model_is_free_unless_it_has_a_price(host, model, is_free):
    models = build_models(CommonSettings(openai_base_url=f"http://{host}:8080", model=model))
    await models.close()
    prices = models.prices({"priced": Price(input=1, output=1)})
    assert (prices.ceiling(model, 1000, 1000) == 0) == is_free
