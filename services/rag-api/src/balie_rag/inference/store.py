"""Finds, downloads and converts models, once for each user of the machine."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import structlog
from filelock import FileLock
from huggingface_hub import get_hf_file_metadata, hf_hub_url, snapshot_download
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError
from huggingface_hub.utils.tqdm import disable_progress_bars

from balie_kit.errors import Misconfigured, Unavailable
from balie_rag.inference.manifest import FORMAT, Role

log = structlog.get_logger()

_REQUIRED = ("config.json", "tokenizer.json", "model.safetensors")
_FILES = (
    *_REQUIRED,
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "1_Pooling/config.json",
)
_HUB_TIMEOUT_SECONDS = 10


def default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "balie" / "models"


def prepare(name: str, role: Role, cache: Path) -> Path:
    """The folder with the converted model. `name` is a name on the hub or a folder.

    A hub model is never looked up again: an update there must not change stored vectors' meaning.
    """
    folder = Path(name).expanduser()
    local = folder.is_dir()
    version = hashlib.sha256((_folder_state(folder) if local else name).encode()).hexdigest()[:12]
    target = cache / f"{folder.name}-{role}-{FORMAT}-{version}"
    if target.exists():
        return target
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not target.exists():
                _convert(name, role, folder if local else _download(name), target)
    except OSError as error:
        raise Unavailable(f"Cannot store the model {name} in {cache}: {error}") from error
    return target


def _folder_state(folder: Path) -> str:
    files = [(folder / name).resolve() for name in _FILES if (folder / name).exists()]
    return repr([(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files])


def _download(name: str) -> Path:
    try:
        return _fetch(name)
    except HFValidationError as error:
        raise Misconfigured(f"The model {name} is neither a folder nor a hub name.") from error
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404):
            raise Misconfigured(
                f"The model {name} is not a folder, and the model hub has no model.safetensors "
                "under that name (a private model needs HF_TOKEN)."
            ) from error
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise Unavailable(
            f"Cannot download {name} from the model hub ({cause}): "
            "check the connection, or configure a folder that holds the model."
        ) from error


def _fetch(name: str) -> Path:
    try:
        # The client would retry for a long time; one short request tells whether that can help.
        get_hf_file_metadata(hf_hub_url(name, "model.safetensors"), timeout=_HUB_TIMEOUT_SECONDS)
    except Exception:
        if cached := _already_downloaded(name):
            return cached
        raise
    log.info("model_downloading", model=name)
    if not sys.stderr.isatty():  # a bar would end up in the log
        disable_progress_bars()
    return Path(snapshot_download(name, allow_patterns=list(_FILES)))


def _already_downloaded(name: str) -> Path | None:
    try:
        folder = Path(snapshot_download(name, allow_patterns=list(_FILES), local_files_only=True))
    except LocalEntryNotFoundError:
        return None
    return folder if all((folder / file).exists() for file in _REQUIRED) else None


def _convert(name: str, role: Role, source: Path, target: Path) -> None:
    if missing := [file for file in _REQUIRED if not (source / file).exists()]:
        raise Misconfigured(f"Cannot use {name} as the {role}: it lacks {', '.join(missing)}.")
    log.info("model_converting", model=name)
    draft = Path(f"{target}.draft")
    shutil.rmtree(draft, ignore_errors=True)  # left by a process that was killed
    draft.mkdir()
    try:
        command = [sys.executable, "-m", "balie_rag.inference.convert", role, source, draft]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2] or "the conversion was killed"
            raise Misconfigured(f"Cannot use {name} as the {role}: {cause}.")
        for file in draft.iterdir():
            with file.open("r+b") as written:
                os.fsync(written.fileno())
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
