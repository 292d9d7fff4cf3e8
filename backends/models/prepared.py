"""The cache of prepared models. Looking a model up loads nothing and needs no network."""

import logging
import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

import msgspec
from filelock import FileLock

from docbeam.backends.models.card import CARD, ModelCard
from docbeam.schemas.text import sha256

_FORMAT = 1
_FILES = ("encoder.onnx", "tables.safetensors", "tokenizer.json", "words.npy")

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("DOCBEAM_CACHE") or user_cache / "docbeam")


def write_cache_file(path: Path, content: bytes) -> None:
    """Write the file in one step, or not at all where the cache is read-only."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(uuid.uuid4().hex)
        unfinished.write_bytes(content)
        unfinished.replace(path)


def prepare(model: str, precision: str) -> tuple[Path, ModelCard]:
    """Fetch and convert the model unless that was done. Processes that start together do it once."""
    key = sha256(f"{_FORMAT} {precision} {_source_key(model)}")[:16]
    folder = cache_folder() / "models" / f"{Path(model).name}-{precision}-{key}"
    if card := _card_if_complete(folder, precision):
        return folder, card
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not _card_if_complete(folder, precision):
            _convert(model, precision, folder)
    return folder, _read_card(folder)


def _read_card(folder: Path) -> ModelCard:
    return msgspec.json.decode((folder / CARD).read_bytes(), type=ModelCard)


def _card_if_complete(folder: Path, precision: str) -> ModelCard | None:
    """Return None if a file is missing or empty, as after a cache was partly copied or cleaned."""
    names = _FILES if precision == "int8" else (*_FILES, "encoder.onnx.data")
    try:
        return _read_card(folder) if all((folder / name).stat().st_size for name in names) else None
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def _convert(model: str, precision: str, folder: Path) -> None:
    from docbeam.backends.models.convert import convert

    log.info("Preparing %s for %s; this happens once.", model, precision)
    unfinished = Path(f"{folder}.part")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir()
    try:
        convert(model, unfinished, int8=precision == "int8")
        shutil.rmtree(folder, ignore_errors=True)
        unfinished.rename(folder)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


def _source_key(model: str) -> str:
    """A hub name stays at the revision first fetched; a folder is prepared again when it changes."""
    if not Path(model).is_dir():
        return model
    folder = Path(model).resolve()
    files = sorted([*folder.glob("*.*"), *folder.glob("*/*.*")])
    return repr([(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files])
