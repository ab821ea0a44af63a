"""What Chatwoot last said of each conversation."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from balie_agent.schema.base import Base
from balie_agent.schema.conversations import Conversation


class SeenStatus(Base):
    """Events overtake each other, so only a newer status than this one is a change."""

    __tablename__ = "agent_chatwoot_statuses"

    conversation_id: Mapped[str] = mapped_column(
        ForeignKey(Conversation.id, ondelete="CASCADE"), primary_key=True
    )
    status: Mapped[str]
    as_of: Mapped[float]  # seconds, by Chatwoot's clock
