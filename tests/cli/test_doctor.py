"""`balie doctor` says what is wrong, and never shows a secret."""

import pytest
import yaml
from typer.testing import CliRunner

from balie_cli.main import build_app
from balie_migrations import migrate
from tests.fakes.brains import pass_the_probe
from tests.fakes.meta import ACCESS_TOKEN, VERIFY_TOKEN
from tests.fakes.openai import FakeOpenAI
from tests.fakes.webhooks import APP_SECRET, WABA_ID
from tests.support.databases import on_database
from tests.support.desk import merged
from tests.support.processes import Shell
from tests.support.programs import free_port
from tests.support.rag import ADMIN_KEY
from tests.support.serving import serve
from tests.support.shop import TOKEN
from tests.support.whatsapp import watched_desk

TEMPLATE = {"name": "update", "language": "pt_BR"}
SECRETS = [ACCESS_TOKEN, VERIFY_TOKEN, APP_SECRET, ADMIN_KEY, TOKEN, "event-secret", "hunter2"]


@pytest.fixture(scope="module")
def desk(tmp_path_factory, demo_rag):
    config = {"whatsapp": {"template": TEMPLATE, "business_account_id": WABA_ID}}
    with watched_desk(tmp_path_factory.mktemp("desk"), demo_rag, config) as desk:
        on_database(desk.settings.database_url_of("rag"), lambda it: migrate(it, "rag"))
        desk.claude.brain = desk.claude.judge = pass_the_probe
        desk.meta.add_template("update", "pt_BR", "Novidade: {{1}} Até já.")
        desk.meta.add_template("mapa", "pt_BR", "Aqui", {"type": "HEADER", "format": "LOCATION"})
        with serve(FakeOpenAI(api_key="key")) as desk.whisper_url:
            yield desk


@pytest.fixture
def doctor(desk, tmp_path):
    def run(*arguments, config=None, **variables):
        path = tmp_path / "balie.yaml"
        path.write_text(
            yaml.safe_dump(merged(yaml.safe_load(desk.settings.config.read_text()), config or {}))
        )
        environment = {
            "BALIE_CONFIG": str(path),
            "BALIE_DATA_DIR": str(desk.settings.data_dir),
            "BALIE_ADMIN_KEY": ADMIN_KEY,
            "BALIE_RAG_URL": desk.settings.rag_url,
            "BALIE_PUBLIC_URL": desk.url,
            "BALIE_TRANSCRIPTION_BASE_URL": f"{desk.whisper_url}/v1",
            "BALIE_TRANSCRIPTION_API_KEY": "key",
            "ANTHROPIC_API_KEY": "test-key",
            "ANTHROPIC_BASE_URL": desk.urls["claude"],
        }
        environment |= {f"BALIE_{name.upper()}": value for name, value in variables.items()}
        result = CliRunner().invoke(build_app("doctor"), ["doctor", *arguments], env=environment)
        assert not [secret for secret in SECRETS if secret in result.output]
        faults = [line for line in result.output.splitlines() if line.startswith("FAULT")]
        assert result.exit_code == bool(faults), result.output
        return result.output, faults

    return run


def assert_faults(faults, *expected):
    assert len(faults) == len(expected), faults
    assert all(any(words in fault for fault in faults) for words in expected), faults


def test_a_working_set_up_has_no_faults_and_sends_tests_only_when_asked(desk, doctor, redis):
    output, faults = doctor(redis_url=redis.url)
    assert not faults and not desk.staff.requests and not desk.meta.sent
    for words in ("Redis: Answers", "Casa Aurora", "`update` in pt_BR is approved", "whisper-1"):
        assert words in output
    assert "`mapa` in pt_BR is not offered, as it has a location header" in output

    doctor("--send-test")
    assert desk.staff.notices() and desk.staff.alerts()[0]["kind"] == "test"


def test_each_wrong_secret_is_named(doctor):
    names = ["rag_key", "shop_token", "whatsapp_access_token", "whatsapp_verify_token"]
    wrong = dict.fromkeys([*names, "transcription_api_key"], "hunter2")

    _, faults = doctor(**wrong, whatsapp_app_secret=None)

    assert_faults(
        faults,
        "BALIE_RAG_KEY",
        "BALIE_SHOP_TOKEN",
        "access token has expired",
        "without the challenge",
        "BALIE_WHATSAPP_APP_SECRET",
        "BALIE_TRANSCRIPTION_BASE_URL",
    )


def test_each_thing_that_is_down_is_named(doctor, tmp_path):
    down = f"user:hunter2@127.0.0.1:{free_port()}"
    urls = dict.fromkeys(["rag_url", "shop_url", "whatsapp_base_url"], f"http://{down}")

    _, faults = doctor(**urls, redis_url=f"redis://{down}", database_url=f"postgresql://{down}/b")

    assert_faults(
        faults, "Database (agent)", "Database (rag)", "Redis", "RAG API", "Shop", "WhatsApp number"
    )


def test_what_is_missing_on_the_other_side_is_named(doctor, tmp_path):
    config = {
        "agents": {"support": {"collection": "nothing"}},
        "whatsapp": {"template": {"language": {"pt": "pt_BR", "nl": "nl"}}},
        "notify": ["nonsense://hunter2"],
        "knowledge": {"chunk_token": 1},
    }

    _, faults = doctor(config=config, data_dir=str(tmp_path))

    assert_faults(
        faults,
        "(agent): The database is not up to date. Run `balie migrate`",
        "(rag): The database is not up to date",
        "no collection `nothing`",
        "`update` in nl does not exist",
        "Notification URL 1",
        "did you mean `chunk_tokens`",
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"config": {"whatsap": {}}}, "did you mean `whatsapp`"),
        ({"config": {"agents": {"support": {"tools": ["nope"]}}}}, "nope"),
        ({"lease_seconds": "hunter2"}, "BALIE_LEASE_SECONDS"),
        ({"whatsapp_phone_number_id": "+55 11 95555"}, "BALIE_WHATSAPP_PHONE_NUMBER_ID"),
        ({"whatsapp_phone_number_id": "9"}, "token may use"),
    ],
)
def test_a_mistake_in_the_configuration_is_named(doctor, options, words):
    assert_faults(doctor(**options)[1], words)


def test_a_project_that_was_never_started_has_no_faults(tmp_path, desk):
    """With `desk`, the environment holds a WhatsApp number."""
    shell = Shell(tmp_path)
    shell.run("init")
    assert "not been started here yet" in shell.run("doctor").stdout
    assert not (tmp_path / ".balie").exists()


def test_it_names_what_balie_yaml_no_longer_decides(desk, doctor):
    desk.json("PATCH", "/v1/agents/support/settings", json={"tone": "Seco.", "timezone": "UTC"})
    output, _ = doctor()
    desk.json("PATCH", "/v1/agents/support/settings", json={"reset": ["tone", "timezone"]})
    assert "The console overrules balie.yaml for timezone, support.tone." in output
