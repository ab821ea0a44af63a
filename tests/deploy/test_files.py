"""What can be checked in the deployment files without running them."""

import json
import re
import shutil
import subprocess
import sys
from importlib.metadata import version
from ipaddress import ip_address, ip_network

import pytest
import yaml
from dotenv import dotenv_values
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from balie_cli.init import init
from tests.deploy.environments import PROJECT, REPOSITORY, group, with_dependencies
from tests.deploy.queries import rules
from tests.deploy.stack import DEPLOY, read_compose, replicas
from tests.support.programs import require_program

WORKFLOW = REPOSITORY / ".github/workflows/ci.yml"
ONE_SHOT = {"migrate", "rag-key"}


def succeeds(*command):
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def business(tmp_path_factory):
    init(folder := tmp_path_factory.mktemp("business"))
    return folder


@pytest.fixture(scope="module")
def services(business):
    return read_compose(dotenv_values(business / ".env"))["services"]


@pytest.mark.parametrize(
    ("schema", "file"), [("compose-spec", "compose.yaml"), ("github-workflows", WORKFLOW)]
)
def test_it_follows_its_published_schema(schema, file):
    succeeds(sys.executable, "-m", "check_jsonschema", "--builtin-schema", f"vendor.{schema}", file)


def test_compose_itself_accepts_it(business):
    version = ["docker", "compose", "version"]
    if not shutil.which("docker") or subprocess.run(version, capture_output=True).returncode:
        pytest.skip("needs Docker's compose plugin")
    succeeds("docker", "compose", "--project-directory", business, "-f", "compose.yaml", "config")


def test_every_service_is_pinned_watched_and_private(services):
    for name, service in services.items():
        assert "build" in service or re.search(r":v?\d+\.\d+", service["image"]), name
        assert service["restart"] == ("no" if name in ONE_SHOT else "unless-stopped")
        assert ("healthcheck" in service) == (name not in ONE_SHOT)
        assert name == "caddy" or all(p.startswith("127.0.0.1:") for p in service.get("ports", []))
        for volume in service.get("volumes", []):
            if isinstance(volume, str) and volume.startswith("./"):
                assert (REPOSITORY / volume.split(":")[0]).exists()
    assert services["caddy"]["profiles"] == ["https"]
    at_the_edge = {name for name, each in services.items() if "edge" in each.get("networks", [])}
    assert at_the_edge == {"caddy", "agent", "agent-replica"}
    assert services["caddy"]["networks"] == ["edge"]


def test_no_secret_has_a_default(business):
    variables = dotenv_values(business / ".env")
    assert len(set(variables.values())) == len(variables) == 7
    for name in variables:
        with pytest.raises(AssertionError, match=f"{name} is not set"):
            read_compose(variables | {name: ""})
    assert not re.search(r"(KEY|PASSWORD|TOKEN):-", (REPOSITORY / "compose.yaml").read_text())


def test_the_limits_fit_each_other(services):
    ours = [each for name, each in services.items() if "build" in each and name not in ONE_SHOT]
    connections = int(services["postgres"]["command"][-1].removeprefix("max_connections="))
    assert 2 * 12 * sum(map(replicas, ours)) <= connections  # with room to double
    worker = services["worker"]
    drain = float(worker["environment"]["BALIE_DRAIN_SECONDS"])
    assert float(worker["stop_grace_period"].removesuffix("s")) >= drain + 15
    trusted = services["agent"]["environment"]["FORWARDED_ALLOW_IPS"].split(",")
    for address, is_proxy in {
        "172.18.0.5": True,
        "192.168.16.2": True,
        "203.0.113.9": False,
    }.items():
        assert any(ip_address(address) in ip_network(each) for each in trusted) == is_proxy


def test_qdrant_is_within_one_minor_version_of_its_client(services):
    image = services["qdrant"]["image"]
    server, client = (re.findall(r"\d+", each) for each in (image, version("qdrant-client")))
    assert server[0] == client[0]
    assert abs(int(server[1]) - int(client[1])) <= 1
    job = yaml.safe_load(WORKFLOW.read_text())["jobs"]["test"]
    assert job["services"]["qdrant"]["image"] == image


def test_the_images_groups_cover_the_project_and_are_pinned():
    def named(requirements):
        return {(canonicalize_name(r.name), *r.extras) for r in map(Requirement, requirements)}

    both = group("agent") + group("rag")
    assert named(both) == named(PROJECT["project"]["dependencies"])
    pinned = re.findall(r"^[\w.-]+(?===)", (REPOSITORY / "constraints.txt").read_text(), re.M)
    assert with_dependencies(both) - set(pinned) == set(), "run `make constraints`"
    assert not with_dependencies(group("agent")) & {"onnxruntime", "qdrant-client", "lxml"}
    assert not with_dependencies(group("rag")) & {"arq", "apprise", "phonenumbers"}


def test_the_images_get_the_source_and_run_as_a_user():
    _, everything, *lines = (REPOSITORY / ".dockerignore").read_text().splitlines()
    allowed = {line[1:] for line in lines if line.startswith("!")}
    packages = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    assert everything == "*"
    assert {package.split("/")[0] for package in packages} <= allowed
    assert all((REPOSITORY / name).exists() for name in allowed)
    stages = re.split(r"^FROM \S+ AS (\S+)$", (DEPLOY / "Dockerfile").read_text(), flags=re.M)
    stages = dict(zip(stages[1::2], stages[2::2], strict=True))
    for name in ("agent", "rag"):
        assert re.findall(r"--group (\w+)", stages[f"build-{name}"]) == [name]
        assert "\nUSER 10001" in stages[name]


def test_the_dashboard_uses_the_provisioned_data_source():
    provisioned = (DEPLOY / "grafana/provisioning/datasources/prometheus.yml").read_text()
    [source] = yaml.safe_load(provisioned)["datasources"]
    panels = json.loads((DEPLOY / "grafana/dashboards/balie.json").read_text())["panels"]
    assert {each["datasource"]["uid"] for each in panels if "targets" in each} == {source["uid"]}
    assert len({each["id"] for each in panels}) == len(panels)


def test_promtool_accepts_the_configuration_and_every_alert_fires_when_it_should():
    promtool, files = (
        require_program("promtool"),
        sorted(REPOSITORY.glob("tests/deploy/rule_tests/*")),
    )
    succeeds(promtool, "check", "config", DEPLOY / "prometheus/prometheus.yml")
    succeeds(promtool, "test", "rules", *files)
    cases = [
        case
        for file in files
        for test in yaml.safe_load(file.read_text())["tests"]
        for case in test["alert_rule_test"]
    ]
    alerts = {rule["alert"] for rule in rules() if "alert" in rule}
    assert {case["alertname"] for case in cases if case.get("exp_alerts")} == alerts
    manual = (REPOSITORY / "docs/monitoring.md").read_text()
    assert set(re.findall(r"^\| `(Balie\w+)`", manual, re.M)) == alerts
