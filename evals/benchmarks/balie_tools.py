"""The workload's two functions in the shape that `balie.yaml` asks for."""

from pydantic import BaseModel

from balie_agent.extend import Call
from benchmarks import workload


class Order(BaseModel):
    order: str


class Parcel(BaseModel):
    parcel: str


async def find_order(arguments: Order, call: Call) -> dict[str, str]:
    return await workload.find_order(arguments.order)


async def track_parcel(arguments: Parcel, call: Call) -> dict[str, str]:
    return await workload.track_parcel(arguments.parcel)
