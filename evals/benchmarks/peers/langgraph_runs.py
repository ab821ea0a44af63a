"""LangGraph's tool loop with the Postgres checkpointer: `langgraph_runs DATABASE_URL`."""

import sys
from typing import Any

import uvloop
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import SystemMessage
from langchain_core.tools import tool
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

from benchmarks import workload
from benchmarks.peers.protocol import POOL_SIZE, drain_batches


def build_graph(checkpointer: AsyncPostgresSaver) -> Any:
    tools = [tool(workload.find_order), tool(workload.track_parcel)]
    model = ChatAnthropic(model=workload.MODEL, max_tokens=workload.MAX_TOKENS).bind_tools(tools)

    async def ask_model(state: MessagesState) -> dict[str, Any]:
        prompt = [SystemMessage(workload.POLICY), *state["messages"]]
        return {"messages": [await model.ainvoke(prompt)]}

    async def route(state: MessagesState) -> Any:
        return tools_condition(state)  # given as it is, it would cost a hop to a thread

    graph = StateGraph(MessagesState)
    graph.add_node("model", ask_model)
    graph.add_node("tools", ToolNode(tools))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", route)
    graph.add_edge("tools", "model")
    return graph.compile(checkpointer=checkpointer)


async def main(url: str) -> None:
    options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    async with AsyncConnectionPool(url, min_size=POOL_SIZE, kwargs=options, open=False) as pool:
        checkpointer = AsyncPostgresSaver(pool)
        await checkpointer.setup()
        graph = build_graph(checkpointer)

        async def run(number: int) -> str:
            state = await graph.ainvoke(
                {"messages": [("user", workload.question(number))]},
                {"configurable": {"thread_id": str(number)}},
                durability="sync",
            )
            return str(state["messages"][-1].text)

        await drain_batches(run)


if __name__ == "__main__":
    uvloop.run(main(sys.argv[1]))
