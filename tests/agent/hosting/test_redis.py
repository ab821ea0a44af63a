"""Redis as it is hosted: with a generated password, and behind TLS."""

import asyncio
import subprocess
from contextlib import suppress

import pytest
from redis.exceptions import ConnectionError as RedisConnectionError

from balie_agent.adapters.arq_wakeups import ArqWakeups, open_redis
from balie_agent.settings import Settings
from balie_agent.wiring.process import Process
from balie_kit.work.worker import cancel
from tests.support.databases import migrated
from tests.support.network import write_certificate
from tests.support.programs import free_port, is_listening, require_program, wait_until


@pytest.fixture
def url(tmp_path):
    """Its certificate is for 127.0.0.1, and not for the name localhost."""
    (authority, certificate), port = write_certificate(tmp_path, "127.0.0.1"), free_port()
    settings = f"""--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no
        --tls-cert-file {certificate} --tls-key-file {certificate} --requirepass a+b/c="""
    command = [require_program("redis-server"), *settings.split()]
    server = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL)
    wait_until(lambda: is_listening(port), what="Redis")
    yield f"rediss://:a%2Bb%2Fc%3D@127.0.0.1:{port}?ssl_ca_certs={authority}"
    server.kill()
    server.wait()


async def test_a_worker_is_woken_through_an_encoded_password_and_tls(url):
    sender, woken = ArqWakeups(url), asyncio.Queue()
    receiving = ArqWakeups(url).receive_forever(lambda queue, id: woken.put_nowait((queue, id)))
    tasks = [asyncio.create_task(each) for each in (sender.send_forever(), receiving)]
    sender.wake("runs", "run_1")
    assert await asyncio.wait_for(woken.get(), 30) == ("runs", "run_1")
    await cancel(tasks)


async def test_a_certificate_for_another_host_is_refused(url):
    with pytest.raises(RedisConnectionError, match="Hostname mismatch"):
        await open_redis(url.replace("127.0.0.1", "localhost")).ping()


def test_a_worker_stops_although_the_redis_client_swallows_a_cancellation(tmp_path, monkeypatch):
    async def deaf_once(self, wake):
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await asyncio.Event().wait()

    async def start_and_stop():
        async with asyncio.timeout(60), Process(settings, works=True).running():
            await asyncio.sleep(0)
        return asyncio.all_tasks() - {asyncio.current_task()}

    monkeypatch.setattr(ArqWakeups, "receive_forever", deaf_once)
    settings = Settings(data_dir=tmp_path, redis_url=f"redis://127.0.0.1:{free_port()}")
    migrated(settings.database_url_of("agent"), "agent")
    assert not [task for task in asyncio.run(start_and_stop()) if "deaf_once" in repr(task)]
