"""Conversations in which a calling service speaks for the customer."""

from balie_agent.channels.ports import Channel, Traits

_TRAITS = Traits("API", caller_waits=True, is_public=False, vouches_for_phone=True)


class RestChannel(Channel):
    name = "rest"

    def traits(self, account: str) -> Traits:
        return _TRAITS
