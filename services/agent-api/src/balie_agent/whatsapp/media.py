"""Fetches a message's media, and transcribes voice notes, after the message is safely stored."""

from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import delete, select, update

from balie_agent.config.accounts import Config
from balie_agent.conversations.repository import lock_conversation
from balie_agent.outbox.lease import kept_alive
from balie_agent.runs.intake import follow_language
from balie_agent.runs.spend import Spend
from balie_agent.schema.conversations import Attachment, Conversation, Message
from balie_agent.schema.whatsapp import Download
from balie_agent.whatsapp.content import Content
from balie_agent.whatsapp.customers import Chat
from balie_agent.whatsapp.lines import Lines
from balie_agent.whatsapp.ports import CloudApi, Media, NotReached, Transcriber, Unusable
from balie_agent.whatsapp.presence import is_served
from balie_agent.work.ports import Claimed, Wake
from balie_kit import clock
from balie_kit.database import Database, after_commit
from balie_kit.errors import Unavailable

# Seconds until the next try. The reply waits for the first three; the rest are for staff's sake.
_RETRIES = (0.5, 2, 30, 600, 3600, 21600, 86400)
_TRIES_WHILE_WAITED_FOR = 3
# At 6 kbit/s, the lowest rate of Opus, so that no voice note costs more than was held for it.
_FEWEST_BYTES_A_MINUTE = 45_000


@dataclass(frozen=True)
class Job:
    message_id: int
    attempt: int


@dataclass
class _Progress:
    media: Media | None = None
    transcript: str | None = None
    error: Unavailable | None = None


@dataclass
class MediaQueue:
    database: Database
    config: Config
    lines: Lines
    api: CloudApi
    transcriber: Transcriber | None
    usd_per_minute: Decimal
    spend: Spend
    wake: Wake
    lease_seconds: float
    name: str = "media"
    capacity: int = 4

    async def fetch_later(self, chat: Chat, message: Message, content: Content) -> None:
        account = self.config.account(chat.line.account)
        agent = account.agents[chat.line.agent]
        if content.kind == "audio":
            needed = self.transcriber is not None
        else:
            needed = agent.show_attachments_to_model and content.kind != "video"
        message.preparing = needed and bool(message.run_id) and await is_served(chat, account)
        await chat.session.flush()
        chat.session.add(
            Download(
                message_id=message.id,
                media_id=content.media_id,
                filename=content.filename,
                due_at=clock.now(),
            )
        )
        after_commit(chat.session, lambda: self.wake(self.name, chat.conversation.id))

    async def claim(self, room: int) -> Claimed[Job]:
        due = Download.due_at <= clock.now()
        async with self.database.read() as session:
            first = select(Download.message_id).where(due).order_by(Download.due_at).limit(room)
            ids = (await session.scalars(first)).all()
        if not ids:
            return Claimed([])
        lease = (
            update(Download)
            .where(Download.message_id.in_(ids), due)
            .values(attempts=Download.attempts + 1, due_at=clock.after(self.lease_seconds))
            .returning(Download.message_id, Download.attempts)
        )
        return Claimed([Job(*row) for row in await self.database.write_one(lease, {})])

    async def work(self, job: Job) -> None:
        found = (
            select(Download, Message, Conversation)
            .join(Message, Message.id == Download.message_id)
            .join(Conversation)
            .where(Download.message_id == job.message_id)
        )
        async with self.database.read() as session:
            row = (await session.execute(found)).first()
        if row is None:
            return
        download, message, conversation = row
        held = update(Download).filter_by(message_id=job.message_id, attempts=job.attempt)
        progress = _Progress()
        async with kept_alive(self.database, held, Download.due_at, self.lease_seconds):
            try:
                line = self.lines.find(conversation.account, conversation.number_id)
                if line is None or job.attempt > len(_RETRIES) + 1:
                    raise Unusable("The file could not be fetched.")
                progress.media = await self.api.download(line, download.media_id)
                if message.kind == "audio" and message.preparing:
                    progress.transcript = await self._transcribe(conversation, progress.media)
            except Unavailable as error:
                progress.error = error
        await self._record(job, conversation, progress)

    async def _transcribe(self, conversation: Conversation, audio: Media) -> str:
        if self.transcriber is None:
            raise Unusable("No transcription service is set.")
        payer = (conversation.account, conversation.agent, self.spend.today(conversation.account))
        held = cost = round(self.usd_per_minute * len(audio.content) / _FEWEST_BYTES_A_MINUTE, 10)
        if not await self.spend.hold(*payer, held):
            await self.spend.report_cap_reached(*payer)
            raise Unusable("Not transcribed: today's spend cap is reached.")
        try:
            transcript = await self.transcriber.transcribe(audio)
            if transcript.seconds is not None:
                cost = self.usd_per_minute * Decimal(str(transcript.seconds)) / 60
            return transcript.text
        except (NotReached, Unusable):
            cost = Decimal(0)
            raise
        finally:
            await self.spend.settle(*payer, held, cost)

    async def _record(self, job: Job, conversation: Conversation, progress: _Progress) -> None:
        async with self.database.write() as session:
            conversation = await lock_conversation(session, conversation.account, conversation.id)
            download = await session.get(Download, job.message_id, with_for_update=True)
            if download is None or download.attempts != job.attempt:
                return  # revoked, or another worker has it now
            message = await session.get_one(Message, job.message_id)
            if media := progress.media:
                await session.merge(
                    Attachment(
                        message_id=message.id,
                        media_type=media.media_type,
                        filename=download.filename,
                        size=len(media.content),
                        content=media.content,
                    )
                )
            if progress.transcript:
                message.text = progress.transcript
                follow_language(conversation, message.text)
            message.details = {k: v for k, v in message.details.items() if k != "error"}
            if progress.error:
                message.details = message.details | {"error": str(progress.error)}
            tries = _TRIES_WHILE_WAITED_FOR if progress.media else len(_RETRIES) + 1
            again = progress.error and not isinstance(progress.error, Unusable)
            if again and job.attempt < tries:
                download.due_at = clock.after(_RETRIES[job.attempt - 1])
                message.preparing &= job.attempt < _TRIES_WHILE_WAITED_FOR
            else:
                message.preparing = False
                await session.execute(delete(Download).filter_by(message_id=message.id))
