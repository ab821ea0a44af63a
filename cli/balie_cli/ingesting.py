"""Sends files, folders and URLs to the RAG API, and mirrors folders.

A file's id is its path within its folder, and each document remembers that folder as its origin.
Pruning goes by origin, so it cannot touch what came from anywhere else.
"""

import json
import os
import re
import time
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from balie_cli.connection import ServiceError
from balie_contracts.documents import DocumentInfo, JobInfo
from balie_kit.errors import Invalid

# Gets what is being worked on, and how far along the whole is, from 0 to 1.
Watcher = Callable[[str, float], None]

_IN_FLIGHT = 6
_RATE_LIMIT_PAUSE = 2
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


@dataclass
class Report:
    changed: int = 0
    unchanged: int = 0
    deleted: int = 0
    skipped: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Place:
    """A file or folder, as its documents know it."""

    path: Path
    origin: str
    id: str  # empty for the origin's own folder

    def child(self, name: str) -> "_Place":
        return _Place(self.path / name, self.origin, f"{self.id}/{_text(name)}".lstrip("/"))


def collection_path(collection: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", collection, re.ASCII):
        raise Invalid(f"`{collection}` cannot name a collection: use letters, digits, - and _.")
    return f"/v1/collections/{collection}"


def _request(client: httpx.Client, method: str, path: str, **arguments: Any) -> httpx.Response:
    """Waits out the rate limit, which a large folder can reach."""
    while True:
        try:
            return client.request(method, path, **arguments)
        except ServiceError as error:
            if error.status != 429:
                raise
            time.sleep(_RATE_LIMIT_PAUSE)


def pages(client: httpx.Client, path: str) -> Iterator[dict[str, Any]]:
    cursor: str | None = ""
    while cursor is not None:
        page = _request(client, "GET", path, params={"cursor": cursor, "limit": 1000}).json()
        yield from page["items"]
        cursor = page["next_cursor"]


def wait_for(client: httpx.Client, path: str, job: JobInfo) -> JobInfo:
    """The job once it has ended, or as it stands a second from now."""
    response = _request(client, "GET", f"{path}/jobs/{job.id}", params={"wait_seconds": 1})
    return JobInfo.model_validate_json(response.content)


class Ingest:
    def __init__(
        self, client: httpx.Client, collection: str, options: Options, watch: Watcher | None = None
    ) -> None:
        self._client = client
        self._path = collection_path(collection)
        self._options = options
        self._watch = watch or (lambda _what, _fraction: None)
        self._report = Report()
        self._holders: dict[str, _Place | str] = {}  # by document id: where this run found it
        self._unread: list[_Place] = []

    def run(self, sources: Sequence[str]) -> Report:
        known = self._documents()
        items: list[_Place | str] = []
        folders = []
        for source in sources:
            if re.match("https?://", source, re.IGNORECASE):
                items.append(source)
                continue
            place = self._place_of(Path(source).expanduser(), known)
            if not place.path.is_dir():
                items.append(place)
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
        return _request(self._client, method, f"{self._path}/{path}", **arguments)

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
            else:
                self._record(item, job)
            left = len(waiting) + sum(1 - job.progress.fraction for _, job in underway)
            self._watch(job.source or "", 1 - left / len(items))

    def _start(self, item: _Place | str) -> JobInfo | None:
        options = self._options
        try:
            if isinstance(item, str):
                body = {"metadata": options.metadata, "refresh_hours": options.refresh_hours}
                response = self._call("POST", "urls", json={"url": item, **body})
            else:
                response = self._upload(item)
        except OSError as error:
            self._fail(item, error.strerror or str(error))
        except ServiceError as error:
            if error.status not in (400, 413, 415, 422):  # else it would meet every file alike
                raise
            self._fail(item, str(error))
        else:
            return JobInfo.model_validate_json(response.content)
        return None

    def _upload(self, place: _Place) -> httpx.Response:
        if place.path.exists() and not place.path.is_file():
            raise OSError("it is not an ordinary file.")
        form = {
            "id": place.id,
            "origin": place.origin,
            "prefix": self._options.prefix,
            "replace": json.dumps(self._options.replace),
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
        if shared := [id for id in job.document_ids if id in self._holders]:
            other = _name(self._holders[shared[0]])
            self._fail(item, f"{other} has the id `{shared[0]}` too, and only one can be kept.")
        self._holders |= dict.fromkeys(job.document_ids, item)

    def _fail(self, item: _Place | str, cause: str | None) -> None:
        name = _name(item)
        # A reader's message starts with the file's bare name, which may not be unique.
        cause = (cause or "").removeprefix(f"{name.rpartition('/')[2]}: ")
        self._report.failures.append(f"{name}: {cause}")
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


def _name(item: _Place | str) -> str:
    return item if isinstance(item, str) else _text(str(item.path))


def _text(name: str) -> str:
    """The same on every system: macOS splits accents off, and old names may not be UTF-8."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))
