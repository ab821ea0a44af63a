"""What the inbox's search reads. All of it can be made again from the conversations."""

from sqlalchemy import ForeignKey, event
from sqlalchemy.orm import Mapped, mapped_column

from balie_agent.schema.base import Base
from balie_agent.schema.conversations import Conversation
from balie_kit.columns import SerialId
from balie_kit.trigrams import TrigramIndex


class SearchEntry(Base):
    """A conversation's words, each once, without case or accents, and with spaces between."""

    __tablename__ = "agent_search"

    id: Mapped[int] = mapped_column(SerialId, primary_key=True)
    conversation_id: Mapped[str] = mapped_column(
        ForeignKey(Conversation.id, ondelete="CASCADE"), unique=True
    )
    details: Mapped[str]  # those of the customer's name, phone, e-mail address and id
    words: Mapped[str]  # those too, and the ones of messages and file names


TRIGRAMS = TrigramIndex(SearchEntry.__tablename__)
event.listen(
    SearchEntry.__table__, "after_create", lambda _, connection, **__: TRIGRAMS.create(connection)
)
