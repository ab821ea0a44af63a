"""Staff, their sessions and saved replies, and what they note about customers' questions."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from balie_agent.schema.base import Base, only_where
from balie_agent.schema.conversations import Conversation, Message
from balie_contracts.staff import StaffRole
from balie_kit.columns import SafeText, SerialId

# The inbox asks for these every few seconds.
Index("ix_agent_messages_drafts", Message.conversation_id, **only_where("status = 'draft'"))
Index("ix_agent_conversations_recent", Conversation.account, Conversation.active_at)


class Member(Base):
    __tablename__ = "agent_staff"
    __table_args__ = (UniqueConstraint("account", "folded_name"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    account: Mapped[str]
    name: Mapped[str]
    folded_name: Mapped[str]  # signing in ignores case and accents
    role: Mapped[StaffRole] = mapped_column(SafeText)
    password_hash: Mapped[str | None]
    link_digest: Mapped[str | None] = mapped_column(unique=True)  # of the one link that works
    link_expires_at: Mapped[datetime | None]
    signed_in_at: Mapped[datetime | None]
    revoked_at: Mapped[datetime | None]
    created_at: Mapped[datetime]

    @property
    def has_password(self) -> bool:
        return self.password_hash is not None


class StaffSession(Base):
    __tablename__ = "agent_staff_sessions"

    digest: Mapped[str] = mapped_column(primary_key=True)  # of the cookie
    member_id: Mapped[str] = mapped_column(ForeignKey(Member.id, ondelete="CASCADE"), index=True)
    may_reset_until: Mapped[datetime | None]  # a link lets its holder choose a new password
    expires_at: Mapped[datetime]


class SignInAttempts(Base):
    __tablename__ = "agent_sign_in_attempts"

    subject: Mapped[str] = mapped_column(
        primary_key=True
    )  # a digest: people mistype passwords here
    count: Mapped[int]
    expires_at: Mapped[datetime]


class SavedReply(Base):
    __tablename__ = "agent_saved_replies"
    __table_args__ = (UniqueConstraint("account", "folded_title"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    account: Mapped[str]
    title: Mapped[str]
    folded_title: Mapped[str]
    text: Mapped[str]
    updated_by: Mapped[str]
    updated_at: Mapped[datetime]


class GoldenMark(Base):
    """A customer's question, labelled by staff. It goes when its message is erased."""

    __tablename__ = "agent_golden_marks"

    message_id: Mapped[int] = mapped_column(
        SerialId, ForeignKey(Message.id, ondelete="CASCADE"), primary_key=True
    )
    id: Mapped[str] = mapped_column(unique=True)
    account: Mapped[str] = mapped_column(index=True)
    collection: Mapped[str | None]
    conversation_id: Mapped[str]
    question: Mapped[str]
    lang: Mapped[str]
    answerable: Mapped[bool]
    document_ids: Mapped[list[Any]]
    answers: Mapped[list[Any]]
    marked_by: Mapped[str]
    marked_at: Mapped[datetime]
