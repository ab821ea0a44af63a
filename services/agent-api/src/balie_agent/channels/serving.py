"""Whether the agent is going to deal with a customer. Nothing is spent or shown if it is not."""

from balie_agent.channels.ports import Channels
from balie_agent.config.accounts import Config
from balie_agent.conversations.contacts import Chat
from balie_agent.conversations.phones import is_listed


async def is_served(chat: Chat, config: Config, channels: Channels) -> bool:
    """Whether it works on their messages at all."""
    conversation = chat.conversation
    account = config.account(conversation.account)
    if (agent := account.agents.get(conversation.agent)) is None:
        return False
    numbers = agent.only_numbers if channels.traits(conversation).is_public else None
    listed = is_listed(chat.customer.phone, numbers, account.business.country)
    return listed and not await chat.agent_is_paused()


async def is_live(chat: Chat, config: Config, channels: Channels) -> bool:
    """Whether it also writes to them by itself."""
    agents = config.account(chat.conversation.account).agents
    return (
        await is_served(chat, config, channels) and not agents[chat.conversation.agent].draft_only
    )
