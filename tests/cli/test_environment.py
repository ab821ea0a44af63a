"""`.env` as people save it, and variables as they misspell them."""

from pathlib import Path

import pytest
from pydantic import ValidationError

from balie_agent.config.environment import read_variable
from balie_cli.variables import check_names
from balie_kit.errors import Misconfigured
from balie_kit.settings import CommonSettings
from tests.deploy.test_configuration_reference import documented
from tests.support.processes import Shell


@pytest.fixture
def env(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(".env")


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("a${x}b$c", "a${x}b$c"),
        ('"a${x}"', "a${x}"),
        ("'a${EARLIER}'", "a${EARLIER}"),
        ("a${EARLIER}", "a-1"),
        ("${x:-other}", "other"),
    ],
)
def test_a_secret_keeps_its_dollar_signs(env, written, read):
    env.write_text(f"\ufeffEARLIER=-1\r\nexport ANTHROPIC_API_KEY={written}\r\n")
    assert CommonSettings().anthropic_api_key.get_secret_value() == read
    assert read_variable("ANTHROPIC_API_KEY") == read


def test_the_environment_wins_and_empty_is_not_set(env, monkeypatch):
    env.write_text("BALIE_MODEL=a\nbalie_judge_model=b\nBALIE_DATA_DIR=\nANTHROPIC_BASE_URL=x")
    monkeypatch.setenv("BALIE_MODEL", "c"), monkeypatch.setenv("ANTHROPIC_BASE_URL", "y")
    settings = CommonSettings()
    assert (settings.model, settings.judge_model, settings.anthropic_base_url) == ("c", "b", "y")
    assert settings.data_dir == Path(".balie")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_gets_one_line_that_names_the_file(env, tmp_path, encoding):
    env.write_text("# Conceição\nBALIE_MODEL=a\n", encoding=encoding)
    done = Shell(tmp_path).run("migrate", check=False)
    assert done.stderr == f"balie: {tmp_path / '.env'} is not in UTF-8. Save it as that.\n"


def test_a_broken_line_is_named_and_not_shown(env):
    env.write_text('A=1\n\nBALIE_ADMIN_KEY="secret\n')
    with pytest.raises(Misconfigured, match="line 3, is not") as refusal:
        CommonSettings()
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("BALIE_DATABSE_URL", "BALIE_DATABASE_URL"),
        ("BALIE_WHATSAPP_PHONE_NUMBERID", "BALIE_WHATSAPP_PHONE_NUMBER_ID"),
        ("BALIE_QDRANT_APIKEY", "BALIE_QDRANT_API_KEY"),
        ("BALIE_ANTHROPIC_API_KEY", "ANTHROPIC_API_KEY"),
    ],
)
def test_a_misspelt_name_is_refused(env, wrong, right):
    env.write_text(f"{wrong}=x")
    with pytest.raises(Misconfigured, match=f"Did you mean {right}"):
        check_names()


def test_every_documented_name_and_your_own_are_accepted(env, tmp_path):
    names = [*documented("Environment"), "BALIE_SHOP_TOKEN_2", "BALIE_COLOUR"]
    env.write_text("".join(f"{name}=1\n" for name in names))
    Path("1").write_text("shop: {token: '${BALIE_SHOP_TOKEN_2}'}")  # BALIE_CONFIG names it
    done = Shell(tmp_path, BALIE_RAG_PORT="tcp://rag").run("migrate", "--help")
    assert done.stderr == "balie: BALIE_COLOUR in .env is no setting of Balie's, and is ignored.\n"


def test_a_short_admin_key_is_refused():
    with pytest.raises(ValidationError, match="at least 16 characters"):
        CommonSettings(admin_key="admin")
