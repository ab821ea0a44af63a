"""Keeps a message's file. Fetching and transcribing come after the message is safely stored."""

from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import bindparam, func, select
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import undefer

from balie_agent.channels.arrivals import File
from balie_agent.channels.ports import Channels, Media, NotReached, Transcriber, Unusable
from balie_agent.channels.serving import is_served
from balie_agent.config.accounts import Config
from balie_agent.conversations.contacts import Chat
from balie_agent.conversations.repository import lock_conversation
from balie_agent.outbox.service import Outbox
from balie_agent.runs.intake import follow_language
from balie_agent.runs.spend import Spend
from balie_agent.schema.conversations import Attachment, Conversation, Message
from balie_agent.schema.inbox import Download
from balie_kit import clock
from balie_kit.database import Database, after_commit
from balie_kit.errors import TooLarge, Unavailable
from balie_kit.work.leases import NOW, Lease, LeasedQueue, Leases
from balie_kit.work.ports import Claimed, Wake

QUEUE = "media"
# Seconds until the next try. The reply waits for the first three; the rest are for staff's sake.
_RETRIES = (0.5, 2, 30, 600, 3600, 21600, 86400)
_TRIES_WHILE_WAITED_FOR = 3
# At 6 kbit/s, the lowest rate of Opus, so that no voice note costs more than was held for it.
_FEWEST_BYTES_A_MINUTE = 45_000


@dataclass(frozen=True)
class Files:
    config: Config
    channels: Channels
    can_transcribe: bool
    wake: Wake

    async def keep(self, chat: Chat, message: Message, file: File) -> None:
        """A run waits for the message while it is `preparing`."""
        session, conversation = chat.session, chat.conversation
        agent = self.config.account(conversation.account).agents.get(conversation.agent)
        if message.kind == "audio":
            needed = self.can_transcribe
        else:
            is_shown = bool(agent and agent.show_attachments_to_model) and message.kind != "video"
            needed = is_shown and not file.media
        message.preparing = (
            needed and bool(message.run_id) and await is_served(chat, self.config, self.channels)
        )
        await session.flush()
        if file.media:
            await self.attach(session, conversation, message, file.media, file.name)
        if message.preparing or not file.media:
            session.add(
                Download(
                    message_id=message.id,
                    reference=file.reference,
                    filename=file.name,
                    due_at=clock.now(),
                )
            )
            after_commit(session, lambda: self.wake(QUEUE, conversation.id))

    async def attach(
        self,
        session: AsyncSession,
        conversation: Conversation,
        message: Message,
        media: Media,
        filename: str | None,
    ) -> None:
        """Raises `TooLarge` if the customer has used up their share of the database."""
        quota = self.config.account(conversation.account).attachment_quota_mb
        used = await session.scalar(
            select(func.coalesce(func.sum(Attachment.size), 0))
            .join(Message)
            .join(Conversation)
            .where(Conversation.customer_id == conversation.customer_id)
            .where(Message.author == "customer", Message.sent_at > clock.after(-30 * 86400))
        )
        if (used or 0) + len(media.content) > quota * 2**20:
            raise TooLarge(f"The file was not kept: a customer may send {quota:g} MB in 30 days.")
        session.add(
            Attachment(
                message_id=message.id,
                media_type=media.media_type,
                filename=filename,
                size=len(media.content),
                content=media.content,
            )
        )


@dataclass
class _Progress:
    media: Media | None = None
    is_stored: bool = False
    transcript: str | None = None
    error: Unavailable | None = None


@dataclass
class MediaQueue(LeasedQueue[Download]):
    database: Database
    channels: Channels
    files: Files
    outbox: Outbox
    transcriber: Transcriber | None
    usd_per_minute: Decimal
    spend: Spend
    lease_seconds: float
    name: str = QUEUE
    capacity: int = 4

    def __post_init__(self) -> None:
        self.leases = Leases(self.database, Download, self.lease_seconds)
        due = select(Download.message_id).where(Download.due_at <= NOW).order_by(Download.due_at)
        self._any_due = due.limit(1)
        self._taking = self.leases.taking(
            due.limit(bindparam("room")), attempts=Download.attempts + 1
        )

    async def claim(self, room: int) -> Claimed[Lease[Download]]:
        async with self.database.read() as session:  # an idle sweep takes no write lock
            if await session.scalar(self._any_due, {"now": clock.now()}) is None:
                return Claimed([])
        return Claimed(await self.leases.take(self._taking, room=room))

    async def attempt(self, lease: Lease[Download]) -> None:
        found = (
            select(Message, Conversation, Attachment)
            .join_from(Message, Conversation)
            .outerjoin(Attachment, Attachment.message_id == Message.id)
            .options(undefer(Attachment.content))
            .where(Message.id == lease.id)
        )
        async with self.database.read() as session:
            row = (await session.execute(found)).first()
        if row is None:
            return
        message, conversation, stored = row
        progress = _Progress(is_stored=stored is not None)
        try:
            if stored:
                progress.media = Media(stored.content, stored.media_type)
            else:
                channel = self.channels.named(conversation.channel)
                progress.media = await channel.fetch(conversation, lease.row.reference)
            if message.kind == "audio" and message.preparing:
                progress.transcript = await self._transcribe(conversation, progress.media)
        except Unavailable as error:
            progress.error = error
        await self._record(lease, progress)

    async def give_up(self, lease: Lease[Download]) -> None:
        await self._record(lease, _Progress(error=Unusable("The file could not be fetched.")))

    async def _transcribe(self, conversation: Conversation, audio: Media) -> str:
        if self.transcriber is None:
            raise Unusable("No transcription service is set.")
        payer = (conversation.account, conversation.agent, self.spend.today(conversation.account))
        held = cost = round(self.usd_per_minute * len(audio.content) / _FEWEST_BYTES_A_MINUTE, 10)
        if not await self.spend.hold(*payer, held):
            await self.spend.report_cap_reached(*payer)
            raise Unusable("Not transcribed: today's spend cap is reached.")
        try:
            heard = await self.transcriber.transcribe(audio)
            if heard.seconds is not None:
                cost = self.usd_per_minute * Decimal(str(heard.seconds)) / 60
            return heard.text
        except (NotReached, Unusable):
            cost = Decimal(0)
            raise
        finally:
            await self.spend.settle(*payer, held, cost)

    async def _record(self, lease: Lease[Download], progress: _Progress) -> None:
        whose = select(Conversation.account, Conversation.id).join(Message)
        async with self.database.write() as session:
            if (
                found := (await session.execute(whose.where(Message.id == lease.id))).first()
            ) is None:
                return  # erased
            conversation = await lock_conversation(session, *found)
            download = await self.leases.lock(session, lease)
            download.lease_until = None
            message = await session.get_one(Message, lease.id)
            was_preparing, error = message.preparing, progress.error
            if (media := progress.media) and not progress.is_stored:
                try:
                    await self.files.attach(
                        session, conversation, message, media, download.filename
                    )
                except TooLarge as refusal:
                    error = Unusable(str(refusal))
            if progress.transcript:
                message.text = "\n".join(filter(None, [message.text, progress.transcript]))
                follow_language(conversation, message.text)
            message.details = {k: v for k, v in message.details.items() if k != "error"}
            if error:
                message.details = message.details | {"error": str(error)}
            tries = _TRIES_WHILE_WAITED_FOR if progress.media else len(_RETRIES) + 1
            if error and not isinstance(error, Unusable) and download.attempts < tries:
                download.due_at = clock.after(_RETRIES[download.attempts - 1])
                message.preparing &= download.attempts < _TRIES_WHILE_WAITED_FOR
            else:
                message.preparing = False
                await session.delete(download)
            if was_preparing and not message.preparing:
                await self.outbox.announce(session, conversation, message)
