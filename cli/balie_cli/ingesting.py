"""Sends files, folders, URLs and sites to the RAG API, and mirrors folders.

A file's id is its path within its folder, and each document remembers that folder as its origin.
Pruning goes by origin, so it cannot touch what came from anywhere else.
"""

import json
import os
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from balie_contracts.documents import DocumentInfo, JobInfo
from balie_contracts.sites import SKIP_REASONS
from balie_kit.commands.connection import ServiceError
from balie_kit.commands.rag_calls import collection_path, pages, patiently, wait_for

# Gets what is being worked on, and how far along the whole is, from 0 to 1.
Watcher = Callable[[str, float], None]
# Gets a file and the document that it looks like a new version of. Says whether to replace that.
Chooser = Callable[[str, str], bool]

_IN_FLIGHT = 6
_SKIPS_SHOWN = 5  # for each reason
_CLUTTER = re.compile(r"[.].*|~\$.*|.*~|thumbs\.db|desktop\.ini|__macosx", re.IGNORECASE)
# Found beside documents in most folders. Anything else is sent, so that the server can say why not.
_NOT_DOCUMENTS = re.compile(
    r".*\.(png|jpe?g|gif|webp|svg|ico|bmp|heic|mp[34]|mov|ogg|wav|css|js|map|woff2?|[ot]tf|tmp|lnk)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Options:
    prune: bool = False
    metadata: dict[str, Any] = field(default_factory=dict)
    prefix: str = ""
    replace: bool = False
    origin: str | None = None
    refresh_hours: float | None = None
    keep_both: bool = False
    site: dict[str, Any] = field(default_factory=dict)  # `include`, `exclude` and `max_pages`


@dataclass
class Report:
    changed: int = 0
    unchanged: int = 0
    deleted: int = 0
    skipped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


class _Site(str):
    """The address of a whole site, where a plain string is that of one page."""


@dataclass(frozen=True)
class _Place:
    """A file or folder, as its documents know it."""

    path: Path
    origin: str
    id: str  # empty for the origin's own folder

    def child(self, name: str) -> "_Place":
        return _Place(self.path / name, self.origin, f"{self.id}/{_text(name)}".lstrip("/"))


class Ingest:
    def __init__(
        self,
        client: httpx.Client,
        collection: str,
        options: Options,
        watch: Watcher | None = None,
        choose: Chooser | None = None,
    ) -> None:
        self._choose = choose
        self._to_ask_about: set[_Place] = set()
        self._client = client
        self._path = collection_path(collection)
        self._options = options
        self._watch = watch or (lambda _what, _fraction: None)
        self._report = Report()
        self._holders: dict[str, _Place | str] = {}  # by document id: where this run found it
        self._unread: list[_Place] = []

    def run(self, sources: Sequence[str], sites: Sequence[str] = ()) -> Report:
        known = self._documents()
        items: list[_Place | str] = [*map(_Site, sites)]
        folders = []
        for source in sources:
            if re.match("https?://", source, re.IGNORECASE):
                items.append(source)
                continue
            place = self._place_of(Path(source).expanduser(), known)
            if not place.path.is_dir():
                items.append(place)
                if not (self._options.keep_both or self._options.prefix):
                    self._to_ask_about.add(place)
            elif files := list(self._files_in(place, frozenset())):
                items += files
                folders.append(place)
            else:  # possibly a drive that is not mounted, so nothing is pruned
                self._report.failures.append(f"{source}: the folder has no documents.")
        self._send(list(dict.fromkeys(items)))
        if self._options.prune:
            self._prune(folders, known)
        return self._report

    def _call(self, method: str, path: str, **arguments: Any) -> httpx.Response:
        return patiently(self._client, method, f"{self._path}/{path}", **arguments)

    def _documents(self) -> list[DocumentInfo]:
        try:
            return [DocumentInfo(**item) for item in pages(self._client, f"{self._path}/documents")]
        except ServiceError as error:
            if error.status != 404:
                raise
            return []

    def _place_of(self, path: Path, known: Sequence[DocumentInfo]) -> _Place:
        """Part of a folder that was ingested before keeps its ids, and so is not stored twice."""
        path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
        folder = path if path.is_dir() else path.parent
        for root in () if self._options.origin else reversed(path.parents):
            place = _Place(path, _text(str(root)), _text(path.relative_to(root).as_posix()))
            if any(self._is_within(document, place) for document in known):
                return place
        top = _Place(folder, self._options.origin or _text(str(folder)), "")
        return top if path == folder else top.child(path.name)

    def _is_within(self, document: DocumentInfo, place: _Place) -> bool:
        start = self._options.prefix + (f"{place.id}/" if place.id else "")
        return document.origin == place.origin and f"{document.source}/".startswith(start)

    def _files_in(self, folder: _Place, above: frozenset[Path]) -> Iterator[_Place]:
        real = folder.path.resolve()
        if real in above:  # a link back up
            return
        try:
            names = sorted(entry.name for entry in folder.path.iterdir())
            children = [folder.child(name) for name in names if not _CLUTTER.fullmatch(name)]
            subfolders = {child for child in children if child.path.is_dir()}
        except OSError as error:
            self._fail(folder, error.strerror)
            return
        for child in children:
            if child in subfolders:
                yield from self._files_in(child, above | {real})
            elif _NOT_DOCUMENTS.fullmatch(child.id):
                self._report.skipped.append(child.id)
            else:
                yield child

    def _send(self, items: Sequence[_Place | str]) -> None:
        waiting = deque(items)
        underway: deque[tuple[_Place | str, JobInfo]] = deque()
        while waiting or underway:
            if waiting and len(underway) < _IN_FLIGHT:
                item = waiting.popleft()
                if started := self._start(item):
                    underway.append((item, started))
                continue
            item, job = underway.popleft()
            job = wait_for(self._client, self._path, job)
            if job.status in ("pending", "running"):
                underway.append((item, job))
            elif again := self._settle_version(item, job):
                underway.append((item, again))
            else:
                self._record(item, job)
            left = len(waiting) + sum(1 - job.progress.fraction for _, job in underway)
            self._watch(_state_of(job), 1 - left / len(items))

    def _settle_version(self, item: _Place | str, job: JobInfo) -> JobInfo | None:
        """Sends a file again that was held back because it looks like a new version."""
        similar = job.progress.looks_like
        if not (isinstance(item, _Place) and item in self._to_ask_about and similar):
            return None
        self._to_ask_about.remove(item)
        if self._options.replace and len(similar) == 1:
            return self._start(item, similar[0])
        if self._choose:
            chosen = next((id for id in similar if self._choose(_name(item), id)), None)
            return self._start(item, chosen)
        ways = "--replace or --keep-both" if len(similar) == 1 else "--keep-both, or delete it"
        job.error = f"it looks like a new version of `{'` or `'.join(similar)}`. Use {ways}."
        return None

    def _start(self, item: _Place | str, replacing: str | None = None) -> JobInfo | None:
        options = self._options
        try:
            if isinstance(item, str):
                body = {"metadata": options.metadata, "refresh_hours": options.refresh_hours}
                path, own = ("sites", options.site) if isinstance(item, _Site) else ("urls", {})
                response = self._call("POST", path, json={"url": item, **body, **own})
            else:
                response = self._upload(item, replacing)
        except OSError as error:
            self._fail(item, error.strerror or str(error))
        except ServiceError as error:
            if error.status not in (400, 413, 415, 422):  # else it would meet every file alike
                raise
            self._fail(item, str(error))
        else:
            return JobInfo.model_validate_json(response.content)
        return None

    def _upload(self, place: _Place, replacing: str | None) -> httpx.Response:
        if place.path.exists() and not place.path.is_file():
            raise OSError("it is not an ordinary file.")
        form = {
            "id": replacing or place.id,
            "origin": place.origin,
            "prefix": self._options.prefix,
            "replace": json.dumps(self._options.replace or bool(replacing)),
            "if_similar": "ask" if place in self._to_ask_about else "keep",
            "metadata": json.dumps(self._options.metadata),
        }
        with place.path.open("rb") as file:
            files = {"file": (_text(place.path.name), file)}
            return self._call("POST", "files", data=form, files=files)

    def _record(self, item: _Place | str, job: JobInfo) -> None:
        if job.status != "completed":
            self._fail(item, job.error)
            return
        self._report.changed += job.progress.documents_changed
        self._report.unchanged += job.progress.documents_done - job.progress.documents_changed
        self._report.deleted += job.progress.documents_removed
        self._report.notes += _notes_on(job)
        shared = [id for id in job.document_ids if id in self._holders]
        if shared and isinstance(item, _Place):
            other = _name(self._holders[shared[0]])
            self._fail(item, f"{other} has the id `{shared[0]}` too, and only one can be kept.")
        self._holders |= dict.fromkeys(job.document_ids, item)

    def _fail(self, item: _Place | str, cause: str | None) -> None:
        name = _name(item)
        # A reader's message starts with the file's bare name, which may not be unique.
        cause = (cause or "").removeprefix(f"{name.rpartition('/')[2]}: ")
        self._report.failures.append(cause if cause.startswith(name) else f"{name}: {cause}")
        if isinstance(item, _Place):
            self._unread.append(item)

    def _prune(self, folders: Sequence[_Place], known: Sequence[DocumentInfo]) -> None:
        before = {document.id for document in known}
        for document in self._documents() if folders else ():
            if (
                document.id in before  # else another run added it meanwhile
                and document.id not in self._holders
                and any(self._is_within(document, folder) for folder in folders)
                and not any(self._is_within(document, place) for place in self._unread)
            ):
                # With dots escaped too, or an id such as `..` would be read as a path.
                escaped = quote(document.id, safe="").replace(".", "%2E")
                self._call("DELETE", f"documents/{escaped}")
                self._report.deleted += 1


def _state_of(job: JobInfo) -> str:
    done, total = job.progress.documents_done, job.progress.documents_total
    return f"{job.source} ({done} of {total})" if total > 1 else job.source or ""


def _notes_on(job: JobInfo) -> Iterator[str]:
    for id in job.progress.looks_like:
        yield f"`{job.source}` looks like a new version of `{id}`. Both are kept."
    for reason, count in job.progress.pages_skipped.items():
        listed = [page for page in job.progress.skipped if page.reason == reason][:_SKIPS_SHOWN]
        yield from (f"Skipped {page.describe()}" for page in listed)
        if count > len(listed):
            yield f"Skipped {count - len(listed)} more: {SKIP_REASONS[reason]}."


def _name(item: _Place | str) -> str:
    return item if isinstance(item, str) else _text(str(item.path))


def _text(name: str) -> str:
    """The same on every system: macOS splits accents off, and old names may not be UTF-8."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))
