"""compose.yaml without Docker: its own commands and environment, as processes on loopback."""

import json
import os
import re
import signal
import subprocess
from collections import defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import yaml
from dotenv import dotenv_values

from tests.deploy.environments import REPOSITORY, like_image
from tests.support.programs import free_port, is_listening, require_program, wait_until

DEPLOY = REPOSITORY / "deploy"
_VARIABLE = re.compile(r"\$\{(\w+)(?::([-?])([^}]*))?\}")
# What a container would get from its image and its network.
_INHERITED = ("HF_", "SSL_", "PYTHONDONTWRITEBYTECODE", "TMPDIR")


def read_compose(variables):
    def value(match):
        name, operator, word = match.groups()
        assert variables.get(name) or operator == "-", f"{name} is not set"
        return variables.get(name) or word

    values = json.dumps(yaml.safe_load((REPOSITORY / "compose.yaml").read_text()))
    return json.loads(_VARIABLE.sub(value, values))


def replicas(service):
    return int(service.get("deploy", {}).get("replicas", 1))


class Stack(ExitStack):
    """`business` is a folder made by `balie init`; `addresses` replaces compose's host names."""

    def __init__(self, folder, business, addresses):
        super().__init__()
        self.folder = folder
        self.variables = dotenv_values(business / ".env")
        self.services = read_compose(self.variables)["services"]
        self.images = {name: like_image(name, folder / name) for name in ("agent", "rag")}
        self.home = folder / "home"  # read-only in a container, so it must stay empty
        self.home.mkdir()
        self.processes = defaultdict(list)
        self.ports = {"redis": free_port(), "rag": free_port()}
        self._replacements = {
            "0.0.0.0": "127.0.0.1",
            "redis:6379": f"127.0.0.1:{self.ports['redis']}",
            "rag:8001": f"127.0.0.1:{self.ports['rag']}",
            "/business/": f"{business}/",
            "/opt/register": f"{DEPLOY}/register",
            **addresses,
        }

    def _local(self, text):
        for theirs, ours in self._replacements.items():
            text = text.replace(theirs, ours)
        return text

    def environment(self, name):
        service = self.services[name]
        values = dict(self.variables) if service.get("env_file") == [".env"] else {}
        for key, value in service["environment"].items():
            if value is not None or key in self.variables:
                values[key] = self.variables[key] if value is None else value
        return {key: self._local(value) for key, value in values.items()}

    def _options(self, name, **changes):
        image = self.images[self.services[name]["build"]["target"]]
        environment = {k: v for k, v in os.environ.items() if k.startswith(_INHERITED)} | {
            "PATH": f"{image}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.home),
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),
        }
        return {"env": environment | self.environment(name) | changes, "cwd": self.home}

    def run(self, name, *command, check=True, **changes):
        """As `docker compose run`."""
        command = [self._local(word) for word in command or self.services[name]["command"]]
        options = self._options(name, **changes)
        done = subprocess.run(command, capture_output=True, text=True, timeout=240, **options)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def _spawn(self, name, command, port, **options):
        log = self.folder / f"{name}-{port}.log"
        with log.open("w") as output:
            process = subprocess.Popen(command, stdout=output, stderr=output, **options)
        self.callback(process.wait)
        self.callback(process.kill)
        process.log, process.port, process.url = log, port, f"http://127.0.0.1:{port}"
        self.processes[name].append(process)
        return process

    def _wait_for(self, process):
        def is_up():
            assert process.poll() is None, process.log.read_text()
            return is_listening(process.port)

        wait_until(is_up, 280, process.log.name)

    def up(self):
        port, (program, *arguments) = self.ports["redis"], self.services["redis"]["command"]
        command = [require_program(program), *arguments, "--bind", "127.0.0.1", "--port", str(port)]
        self._wait_for(self._spawn("redis", command, port, cwd=self.folder))
        self.run("migrate")
        self.run("rag-key")
        names = ("rag", "agent", "agent-replica", "worker")
        for name in names:
            *words, flag, _ = map(self._local, self.services[name]["command"])
            assert flag == "--port"
            for _ in range(replicas(self.services[name])):
                port = self.ports.get(name) or free_port()
                self._spawn(name, [*words, flag, str(port)], port, **self._options(name))
        for name in names:
            service = self.services[name]
            _, *check = service["healthcheck"]["test"]
            for process in self.processes[name]:
                self._wait_for(process)
                address = f":{service['command'][-1]}/", f":{process.port}/"
                assert address[0] in check[-1]
                self.run(name, *(word.replace(*address) for word in check))

    @property
    def agents(self):
        return [*self.processes["agent"], *self.processes["agent-replica"]]

    def terminate(self, processes):
        """Sends SIGTERM, and returns once none of them takes requests."""
        for process in processes:
            process.send_signal(signal.SIGTERM)
        wait_until(lambda: not any(is_listening(process.port) for process in processes))

    def start_prometheus(self):
        config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
        config["global"]["scrape_interval"] = "1s"
        config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
        for job in config["scrape_configs"]:
            [lookup] = job.pop("dns_sd_configs")
            targets = [f"127.0.0.1:{each.port}" for each in self._resolve(lookup)]
            job["static_configs"] = [{"targets": targets}]
        (self.folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        port = free_port()
        command = [
            require_program("prometheus"),
            f"--config.file={self.folder}/prometheus.yml",
            f"--storage.tsdb.path={self.folder}/metrics",
            f"--web.listen-address=127.0.0.1:{port}",
        ]
        server = self._spawn("prometheus", command, port)

        def is_ready():
            with suppress(httpx.TransportError):
                return httpx.get(f"{server.url}/-/ready", verify=False).is_success

        wait_until(is_ready, what="Prometheus")
        return self.enter_context(httpx.Client(base_url=server.url, verify=False))

    def _resolve(self, lookup):
        """The processes that compose's DNS would name, if they listen on that port."""
        for name, service in self.services.items():
            networks = service.get("networks")
            aliases = networks["default"]["aliases"] if isinstance(networks, dict) else []
            if {name, *aliases} & set(lookup["names"]):
                assert service["command"][-1] == str(lookup["port"])
                yield from self.processes[name]

    def start_caddy(self):
        """The real Caddyfile in front of the first agent API, over plain HTTP."""
        port, text = free_port(), (DEPLOY / "Caddyfile").read_text()
        upstream = f"agents {self.services['agent']['command'][-1]}"
        assert upstream in text
        text = text.replace(upstream, f"127.0.0.1 {self.agents[0].port}")
        options = "{\n\tadmin off\n\tdefault_bind 127.0.0.1\n}\n"
        (self.folder / "Caddyfile").write_text(options + text)
        environment = {"HOME": str(self.folder), "BALIE_PUBLIC_URL": f"http://127.0.0.1:{port}"}
        command = [require_program("caddy"), "run", "--config", "Caddyfile"]
        proxy = self._spawn("caddy", command, port, cwd=self.folder, env=environment)
        self._wait_for(proxy)
        return proxy
