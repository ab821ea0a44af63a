import asyncio
import io
import json
import re
import zipfile

import pytest

from balie_kit.errors import Invalid, TooLarge, Unavailable, Unsupported
from balie_rag.ingestion.readers import SUPPORTED_SUFFIXES, sandbox
from tests.rag.readers.making import read, read_text
from tests.support.programs import children_running, require_program
from tests.support.samples import samples

PARSER = "balie_rag.ingestion.readers.worker"
HEAVY = "<p><b>word</b></p>" * 500_000


@pytest.fixture
async def parser():
    """The process that will read the next file."""
    if len(children_running(PARSER)) > 1:
        sandbox.stop_idle_parsers()
    await read("a.md", "Warm")
    [process] = children_running(PARSER)
    return process


async def until(check):
    async with asyncio.timeout(60):
        while not check():
            await asyncio.sleep(0.01)


async def start_heavy_file(parser):
    before = parser.cpu_times().user
    reading = asyncio.create_task(read("a.html", HEAVY))
    await until(lambda: parser.cpu_times().user > before + 0.2)
    return reading


@pytest.mark.parametrize("suffix", sorted(SUPPORTED_SUFFIXES))
@pytest.mark.parametrize("data", [b"", b" \r\n", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"])
async def test_nothing_comes_back_without_text(suffix, data):
    with pytest.raises(Invalid, match=f"^a{suffix}: "):
        await read(f"a{suffix}", data)


async def test_formats_that_cannot_be_read():
    with pytest.raises(Unsupported, match=r"\.exe files cannot be read.*\.pdf"):
        await read("a.exe", "MZ")
    with pytest.raises(Unsupported, match="password"):
        await read("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")


async def test_a_server_is_believed_and_an_uploader_is_not():
    page = "<p>Text</p>"
    assert await read_text("a.md", page, url="https://a.example/", media_type="text/html") == "Text"
    assert await read_text("a.md", page, media_type="text/html") == page


async def test_sizes():
    with pytest.raises(TooLarge, match="max_file_mb"):
        await read("a.txt", "a" * 2000, max_file_mb=0.001)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("word/document.xml", b" " * 2_000_000)
    for name in ("a.docx", "a.xlsx"):
        with pytest.raises(TooLarge, match="max_unpacked_mb"):
            await read(name, file.getvalue(), max_unpacked_mb=1)


async def test_a_file_of_more_sections_than_the_service_could_hold():
    with pytest.raises(TooLarge, match="storing it takes more than 512 MB"):
        await read("a.md", "# a\nb\n" * 110_000, parse_memory_mb=512)


@pytest.mark.parametrize("limit", [{"parse_seconds": 0.2}, {"parse_memory_mb": 128}])
async def test_a_heavy_file_is_stopped_and_the_next_one_is_read(limit, parser):
    with pytest.raises(TooLarge, match=next(iter(limit))):
        await read("a.html", HEAVY, **limit)
    assert not parser.is_running()
    assert await read_text("a.md", "Next") == "Next"


async def test_cancelling_stops_the_parser_and_small_files_do_not_wait(parser):
    reading = await start_heavy_file(parser)
    assert await read_text("a.md", "Small") == "Small"
    assert not reading.done()
    reading.cancel()
    await until(lambda: not parser.is_running())


async def test_a_killed_parser_is_not_blamed_on_the_file(parser):
    reading = await start_heavy_file(parser)
    parser.kill()
    with pytest.raises(Unavailable, match="Try again"):
        await reading


async def test_many_files_share_one_process(parser):
    texts = [f"File {n}" for n in range(200)]
    assert await asyncio.gather(*(read_text("a.md", text) for text in texts)) == texts
    assert children_running(PARSER) == [parser]


async def test_the_parser_has_no_secrets(monkeypatch):
    sandbox.stop_idle_parsers()
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    await read("a.md", "Text")
    [parser] = children_running(PARSER)
    assert "ANTHROPIC_API_KEY" not in parser.environ()


@pytest.mark.parametrize("needs_ocr", [False, True])
async def test_real_files(needs_ocr):
    folder = samples("files")
    if needs_ocr:
        require_program("tesseract")
    for sample in json.loads((folder / "expected.json").read_text()):
        if sample["needs_ocr"] == needs_ocr:
            text = await read_text(sample["file"], (folder / sample["file"]).read_bytes())
            assert sample["must_contain"] in re.sub(r"[\s|]+", " ", text), sample["file"]
