"""The commands that talk to the RAG API: ingest, ask, calibrate and reindex."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import httpx
import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from balie_cli.ingesting import Chooser, Ingest, Options, Report, Watcher
from balie_contracts.calibration import CalibrationReport, LabelledQuestion
from balie_contracts.documents import CollectionInfo, JobInfo
from balie_contracts.rag import AnswerResponse, SearchResponse, Source
from balie_kit.commands.connection import rag_client
from balie_kit.commands.rag_calls import collection_path, pages, wait_for
from balie_kit.errors import Invalid

Collection = Annotated[str, typer.Option("--collection", "-c", help="The collection to use.")]


def ingest(
    sources: Annotated[list[str] | None, typer.Argument(help="Files, folders and URLs.")] = None,
    collection: Collection = "default",
    site: Annotated[
        list[str] | None, typer.Option(help="A whole website: its address, or its sitemap's.")
    ] = None,
    include: Annotated[
        list[str] | None, typer.Option(help="Of a site, only pages with this in their address.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(help="Of a site, no pages with this in their address.")
    ] = None,
    max_pages: Annotated[
        int | None, typer.Option(help="Of a site, at most this many pages. At first, 500.")
    ] = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Delete the documents whose file has left the folder.")
    ] = False,
    metadata: Annotated[
        list[str] | None, typer.Option("--metadata", "-m", help="NAME=VALUE for every document.")
    ] = None,
    staff: Annotated[bool, typer.Option("--staff", help="Keep it all from customers.")] = False,
    prefix: Annotated[str, typer.Option(help="Put this before every file's id.")] = "",
    replace: Annotated[
        bool,
        typer.Option("--replace", help="Overwrite earlier versions that came from elsewhere."),
    ] = False,
    keep_both: Annotated[
        bool, typer.Option("--keep-both", help="Also if a file looks like a new version.")
    ] = False,
    origin: Annotated[
        str | None, typer.Option(help="Know the folder by this name, wherever it is checked out.")
    ] = None,
    refresh_hours: Annotated[
        float | None, typer.Option(help="Fetch URLs and sites again this often; 0 stops that.")
    ] = None,
) -> None:
    """Add files, folders, web pages and sites to a collection, or bring them up to date."""
    if not sources and not site:
        raise Invalid("Name a file, a folder or a URL, or give --site URL.")
    if not site and (include or exclude or max_pages is not None):
        raise Invalid("--include, --exclude and --max-pages go with --site URL.")
    for address in site or ():
        if not address.lower().startswith(("http://", "https://")):
            raise Invalid(f"Write the site's whole address, as in --site https://{address}.")
    # An empty pattern is how a site's earlier list is cleared.
    crawl = {
        "include": include and list(filter(None, include)),
        "exclude": exclude and list(filter(None, exclude)),
        "max_pages": max_pages,
    }
    fields = name_value_pairs("--metadata", metadata) | ({"audience": "staff"} if staff else {})
    options = Options(prune, fields, prefix, replace, origin, refresh_hours, keep_both, crawl)
    with rag_client() as client, _progress_bar() as (watcher, choose):
        report = Ingest(client, collection, options, watcher, choose).run(sources or (), site or ())
    for note in report.notes:
        typer.echo(note)
    for name in report.skipped:
        typer.echo(f"Skipped {name}: Balie does not read this kind of file.")
    for failure in report.failures:
        typer.echo(f"Failed: {failure}", err=True)
    typer.echo(
        f"Documents in `{collection}`: {report.changed} new or changed,"
        f" {report.unchanged} unchanged, {report.deleted} deleted."
        + (f" Failures: {len(report.failures)}." if report.failures else "")
    )
    if report.failures:
        raise typer.Exit(1)


def mirror_folder(
    client: httpx.Client, folder: Path, collection: str = "default", origin: str | None = None
) -> Report:
    """As `balie ingest --prune`, without output. Raises `Invalid` if any file fails."""
    report = Ingest(client, collection, Options(prune=True, origin=origin)).run([str(folder)])
    if report.failures:
        raise Invalid(" ".join(report.failures))
    return report


def ask(
    question: Annotated[list[str], typer.Argument(help="The question, as a customer would ask.")],
    collection: Collection = "default",
    filter: Annotated[
        list[str] | None, typer.Option("--filter", "-f", help="NAME=VALUE that must match.")
    ] = None,
    lang: Annotated[str | None, typer.Option(help="The language to prefer.")] = None,
    passages: Annotated[
        bool, typer.Option("--passages", help="Show what the search finds, and call no model.")
    ] = False,
) -> None:
    """Answer a question from a collection."""
    path, text = collection_path(collection), " ".join(question)
    body = {"filter": name_value_pairs("--filter", filter), "lang": lang}
    with rag_client() as client:
        if passages:
            found = client.post(f"{path}/search", json={"query": text, **body})
            _show_passages(SearchResponse.model_validate_json(found.content))
            return
        response = client.post(f"{path}/answer", json={"question": text, **body})
    answer = AnswerResponse.model_validate_json(response.content)
    typer.echo(answer.text)
    for source in answer.sources:
        typer.echo(f"\nSource: {_cite(source)}")
    if answer.handoff:
        typer.echo("\n(This goes to a person. Add --passages to see what was found.)")


def calibrate(
    questions: Annotated[
        Path | None,
        typer.Argument(
            exists=True, dir_okay=False, help="Labelled questions, as for `balie eval`."
        ),
    ] = None,
    collection: Collection = "default",
    max_false_accept: Annotated[
        float, typer.Option(help="The share of unanswerable questions that may pass.")
    ] = 0.1,
    split: Annotated[
        str | None,
        typer.Option(help="Use this `split` only, or `all`. Default: all but `test`."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Apply a gate that was fitted on too few questions.")
    ] = False,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the default gate.")] = False,
) -> None:
    """Fit a collection's gate to labelled questions."""
    if reset == bool(questions):
        raise Invalid("Give either a file of labelled questions, or --reset.")
    if questions is None:
        with rag_client() as client:
            client.delete(f"{collection_path(collection)}/calibration")
        typer.echo(f"`{collection}` uses the default gate.")
        return
    labelled = [question.model_dump() for question in _read_questions(questions, split, collection)]
    body = {"questions": labelled, "max_false_accept": max_false_accept, "force": force}
    with rag_client() as client, Console(stderr=True).status(f"Searching {len(labelled)} times"):
        response = client.post(f"{collection_path(collection)}/calibrate", json=body)
    report = CalibrationReport.model_validate_json(response.content)
    typer.echo(f"{report.summary}\n")
    for name, rate in (
        ("Answerable questions that pass", report.coverage),
        ("... with a right passage", report.answered_right),
        ("Answerable questions with nothing found", report.lost),
        ("Unanswerable questions that pass", report.false_accepts),
    ):
        if rate:
            figures = f"{rate.count} of {rate.total}; 95% interval {rate.low:.0%}-{rate.high:.0%}"
            typer.echo(f"{name:<41}{rate.value:>5.0%}  ({figures})")
    if report.auroc is not None:
        typer.echo(f"{'AUROC':<41}{report.auroc:.3f}")
    if not report.fitted:
        raise typer.Exit(1)


def reindex(
    collection: Annotated[
        str | None, typer.Option("--collection", "-c", help="Default: every collection.")
    ] = None,
) -> None:
    """Rebuild the search index from the database."""
    with rag_client() as client:
        everything = (item["name"] for item in pages(client, "/v1/collections"))
        for name in [collection] if collection else list(everything):
            path = collection_path(name)
            with _progress_bar() as (watcher, _):
                job = JobInfo.model_validate_json(client.post(f"{path}/reindex").content)
                while job.status in ("pending", "running"):
                    job = wait_for(client, path, job)
                    watcher(name, job.progress.fraction)
            if job.status != "completed":
                raise Invalid(f"`{name}` was not reindexed: {job.error}")
            info = CollectionInfo.model_validate_json(client.get(path).content)
            typer.echo(
                f"Reindexed `{name}`: {info.chunks} chunks,"
                f" {job.progress.chunks_embedded} embedded again. Gate: {info.gate.status}."
            )


@contextmanager
def _progress_bar() -> Iterator[tuple[Watcher, Chooser | None]]:
    """With a way to ask about a new version, if someone is there to answer."""
    console = Console(stderr=True)
    name = TextColumn("{task.description}", markup=False)
    columns = (BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), name)
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=1)

        def watch(what: str, fraction: float) -> None:
            bar.update(task, description=what[-50:], completed=fraction)

        def choose(file: str, earlier: str) -> bool:
            bar.stop()
            question = f"{file} looks like a new version of `{earlier}`. Replace that?"
            replace = typer.confirm(question, default=None)
            bar.start()
            return replace

        yield watch, choose if console.is_terminal and sys.stdin.isatty() else None


def name_value_pairs(option: str, given: list[str] | None) -> dict[str, Any]:
    """A name that is given twice gets a list."""
    values: dict[str, list[str]] = {}
    for pair in given or ():
        name, _, value = map(str.strip, pair.partition("="))
        if not name or not value:
            raise Invalid(f"Write {option} as NAME=VALUE, not as `{pair}`.")
        values.setdefault(name, []).append(value)
    return {name: found if len(found) > 1 else found[0] for name, found in values.items()}


def _read_questions(path: Path, split: str | None, collection: str) -> Sequence[LabelledQuestion]:
    # Imported here, since they load the file readers, which the other commands do without.
    from balie_evals.questions import asking
    from balie_evals.questions.reading import read_golden

    # Fitting on the test split would flatter the figures that are measured on it later.
    everything = read_golden(path).questions
    chosen = [
        each
        for each in everything
        if (split in ("all", each.split) if split else each.split != "test")
    ]
    if not chosen:
        raise Invalid(f"{path} has no questions for this split. Try --split all.")
    if len(chosen) < len(everything):
        typer.echo(
            f"Using {len(chosen)} of {len(everything)} questions. The others are in another split,"
            " kept back to measure with `balie eval`. Pass --split all to use them too.\n"
        )
    with rag_client() as client:
        documents = asking.Collection(client, collection).labelled_documents(chosen)
    for doubt in asking.doubtful_labels(chosen, documents):
        typer.echo(f"{doubt}\n")
    return chosen


def _show_passages(found: SearchResponse) -> None:
    verdict = "answerable" if found.answerable else "not answerable"
    typer.echo(f"The gate says {verdict}, with confidence {found.confidence:.2f}.")
    for number, passage in enumerate(found.passages, 1):
        typer.echo(f"\n{number}. {_cite(passage)}\n{passage.excerpt or passage.text}")


def _cite(source: Source) -> str:
    heading = " > ".join(filter(None, (source.title, source.section)))
    page = f", page {source.page}" if source.page else ""
    return f"{heading} ({source.url or source.document_id}{page})"
