"""Pydantic AI's agent, made durable by DBOS: `pydantic_ai_runs DATABASE_URL`."""

import sys

import uvloop
from anthropic import omit
from dbos import DBOS
from pydantic_ai import Agent
from pydantic_ai.durable_exec.dbos import DBOSDurability
from pydantic_ai.models.anthropic import AnthropicModel

from benchmarks import workload
from benchmarks.peers.protocol import POOL_SIZE, drain_batches


async def main(url: str) -> None:
    DBOS(config={"name": "peer", "system_database_url": url, "sys_db_pool_size": POOL_SIZE})
    agent = Agent(
        AnthropicModel(workload.MODEL),  # one instance, so that all runs share its connections
        name="support",
        instructions=workload.POLICY,
        # As steps, so that their results are stored, as they are on the other sides.
        tools=[DBOS.step()(workload.find_order), DBOS.step()(workload.track_parcel)],
        # The stand-in does not know the field `stream`, even when it is false.
        model_settings={"max_tokens": workload.MAX_TOKENS, "extra_body": {"stream": omit}},
        capabilities=[DBOSDurability()],
    )

    async def run(number: int) -> str:
        return str((await agent.run(workload.question(number))).output)

    durable_run = DBOS.workflow()(run)
    DBOS.launch()
    try:
        await drain_batches(durable_run)
    finally:
        DBOS.destroy()


if __name__ == "__main__":
    uvloop.run(main(sys.argv[1]))
