"""Manifests: JSON Lines or CSV files that list documents, with their ids and the user's metadata."""

import csv
import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from io import BufferedReader
from typing import Any, TextIO, cast

import msgspec
from msgspec.structs import replace

from docbeam.backends.files import files_at, locate
from docbeam.schemas.errors import UsageError
from docbeam.schemas.jobs import ROW, DocumentRef
from docbeam.schemas.text import canonical, canonical_values, sha256
from docbeam.transforms.identity import document_id, given_id
from docbeam.transforms.sources.spellings import as_on_disk

_SOURCE_KEYS = ("source", "uri", "path")
_ID_KEYS = ("id", "document_id")
_LONGEST_CELL = 100_000_000
_DELIMITERS = ",;\t"
_ONE_OBJECT = 'It must be one JSON object, such as {"source": "a.pdf"}.'

Entry = dict[str, Any]


def read_manifest(location: str, root: str | None) -> Iterator[DocumentRef]:
    name = location.rpartition("/")[2]
    read = _csv_entries if name.lower().endswith((".csv", ".tsv")) else _json_entries
    line = 0
    try:
        with (
            files_at(location).local_copy(location) as path,
            path.open(encoding="utf-8-sig", newline="") as file,
        ):
            if b"\0" in cast(BufferedReader, file.buffer).peek()[:2]:  # English in UTF-16 is valid UTF-8 too
                raise UnicodeError
            for line, entry in read(file):  # noqa: B007  (named in the message below)
                yield entry_ref(entry, location.rpartition("/")[0], root, location)
    except UnicodeError:
        raise UsageError(
            f"The manifest {name} is not UTF-8. Save it as UTF-8 (in Excel: CSV UTF-8)."
        ) from None
    except OSError as error:
        raise UsageError(f"The manifest {name} cannot be read: {error.strerror}.") from None
    except _BadLine as error:
        raise UsageError(f"Line {error.args[0]} of the manifest {name}: {error.args[1]}") from None
    except UsageError as error:
        raise UsageError(f"Line {line} of the manifest {name}: {error}") from None


def entry_ref(entry: Entry, base: str, root: str | None, manifest: str | None = None) -> DocumentRef:
    """Make the reference to a file, or to a row's own text. The other keys are the user's metadata."""
    entry = dict(entry)
    source, given, content_type = (_take(entry, keys) for keys in (_SOURCE_KEYS, _ID_KEYS, ("content_type",)))
    identity = given and given_id(given)
    if source and "\0" not in source:
        source = as_on_disk(locate(source, base))
        ref = DocumentRef(identity or document_id(source, root), source)
    elif identity and not source and (text := _take_text(entry)) is not None:
        ref = DocumentRef(identity, f"{ROW}{identity}", size=len(text), stamp=sha256(text), text=text)
    else:
        raise UsageError("It needs a `source` (a path or a gs:// URI), or else an `id` and a `text`.")
    nested = entry.pop("metadata") if isinstance(entry.get("metadata"), dict) else {}
    return replace(
        ref,
        content_type=content_type and canonical(content_type),
        extra=canonical_values(entry | nested),
        sets_extra=True,
        manifest=manifest,
        given_id=bool(given),
    )


def invalid_ref(kind: str, content: bytes, problem: str) -> DocumentRef:
    """Make a stand-in for a row or a message that can never succeed, so that it is recorded as a failure."""
    digest = hashlib.sha256(content).hexdigest()[:16]
    source = f"{'pubsub' if kind == 'message' else 'invalid'}://{kind}/{digest}"
    return DocumentRef(f"{kind}-{digest}", source, given_id=True, invalid=f"A {kind} was refused. {problem}")


def row_ref(row: Any, root: str | None, collection: str) -> DocumentRef:
    """Make the reference for a dict or a named tuple in a user's pipeline."""
    try:
        entry = msgspec.json.decode(
            msgspec.json.encode(row._asdict() if hasattr(row, "_asdict") else row), type=Entry
        )
        return entry_ref(entry, "", root, f"{ROW}{collection}")
    except (TypeError, ValueError, msgspec.MsgspecError):
        problem = "It must be a dict whose values can be written as JSON."
    except UsageError as error:
        problem = str(error)
    return invalid_ref("row", ascii(row).encode(), problem)


class _BadLine(Exception):
    """Its number, and what is wrong with it."""


def _plain(key: str) -> str:
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def _take(entry: Entry, names: tuple[str, ...]) -> str | None:
    spelled = {_plain(key): key for key in entry}
    for name in names:
        if name in spelled:
            value = entry.pop(spelled[name])
            if not isinstance(value, str | int | None):
                raise UsageError(f"`{name}` must be text.")
            return None if value is None else str(value).strip() or None
    return None


def _take_text(entry: Entry) -> str | None:
    key = next((key for key in entry if _plain(key) == "text"), None)
    if key is None:
        return None
    text = entry.pop(key) or ""
    if not isinstance(text, str):
        raise UsageError("`text` must be text.")
    return canonical(text)


def _json_entries(file: TextIO) -> Iterator[tuple[int, Entry]]:
    for number, line in enumerate(file, 1):
        if line.strip():
            try:
                entry = msgspec.json.decode(line, type=Entry | str)
            except (msgspec.DecodeError, RecursionError):
                raise _BadLine(number, _why_not_json(line.lstrip())) from None
            yield number, {"source": entry} if isinstance(entry, str) else entry


def _why_not_json(line: str) -> str:
    if line.startswith("["):
        return "It opens a JSON array. Put one object on each line instead, as `jq -c '.[]'` does."
    if not line.startswith("{"):
        return f"{_ONE_OBJECT} To be read as CSV, the name must end in .csv or .tsv."
    if re.search(r":\s*(NaN|-?Infinity)\b", line):
        return "JSON has no NaN or Infinity. Write null for a missing value."
    return _ONE_OBJECT


def _csv_entries(file: TextIO) -> Iterator[tuple[int, Entry]]:
    skipped, delimiter, columns = _csv_header(file)
    if twice := [column for column, count in Counter(columns).items() if column and count > 1]:
        raise _BadLine(
            skipped, f"Two columns are named {twice[0]}. Rename one, or give a list in JSON Lines."
        )
    kept_empty = (
        [] if _has_any(columns, _SOURCE_KEYS) else [each for each in columns if each.lower() == "text"]
    )
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    rows = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            if any(cells[len(columns) :]):
                raise _BadLine(
                    skipped + rows.line_num, "It has more cells than the header. Quote its values."
                )
            if any(cells):
                named = zip(columns, cells, strict=False)
                entry = {column: cell for column, cell in named if column and (cell or column in kept_empty)}
                yield skipped + rows.line_num, entry
    except csv.Error as error:
        raise _BadLine(skipped + rows.line_num, f"It is not valid CSV ({error}).") from None


def _csv_header(file: TextIO) -> tuple[int, str, list[str]]:
    """Find the first line with the required columns, which also shows what separates the cells."""
    for number, line in enumerate(file, 1):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            row = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            columns = [cell.strip() for cell in row]
            if _has_any(columns, _SOURCE_KEYS) or (
                _has_any(columns, _ID_KEYS) and _has_any(columns, ("text",))
            ):
                return number, delimiter, columns
    raise _BadLine(1, "It needs a header with a `source` column, or with `id` and `text`.")


def _has_any(columns: list[str], names: tuple[str, ...]) -> bool:
    return any(_plain(column) in names for column in columns)
