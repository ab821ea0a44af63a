"""Conversations in which a calling service speaks for the customer.

The caller is answered in the request that it makes, so nothing waits in the inbox or the outbox.
"""

from balie_agent.channels.ports import Channel, Traits, any_file
from balie_agent.channels.rest.ratings import Ratings
from balie_agent.channels.rest.requests import Requests
from balie_agent.channels.rest.routes import rest_router
from balie_agent.channels.rest.vouched import CHANNEL
from balie_agent.channels.services import Plug, Services
from balie_agent.runs.reading import RunReader

_TRAITS = Traits(
    "API", caller_waits=True, is_public=False, vouches_for_phone=True, files=any_file(most_mb=100)
)


def build(services: Services) -> Plug:
    requests = Requests(services.database, services.config, services.contacts, services.ingress)
    ratings = Ratings(services.database, services.config, services.feedbacks)
    return Plug(
        RestChannel(), routers=[rest_router(requests, ratings, RunReader(services.database))]
    )


class RestChannel(Channel):
    name = CHANNEL

    def traits(self, account: str) -> Traits:
        return _TRAITS
