"""Manifests: JSON Lines or CSV files that list documents, with their ids and the user's metadata."""

import csv
from collections.abc import Iterator
from typing import Any, TextIO

import msgspec

from docbeam.backends.files import files_at, locate
from docbeam.schemas.errors import UsageError
from docbeam.schemas.jobs import DocumentRef
from docbeam.schemas.text import canonical
from docbeam.transforms.identity import document_id, given_id

_SOURCE_KEYS = ("source", "uri", "path")
_ID_KEYS = ("id", "document_id")
_DELIMITERS = ",;\t"
_ONE_OBJECT = 'It must be one JSON object, such as {"source": "a.pdf"}.'
_UNPACK_ARRAY = "It opens a JSON array. Put one object on each line instead, as `jq -c '.[]'` does."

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
            for line, entry in read(file):  # noqa: B007  (named in the message below)
                yield entry_ref(entry, location.rpartition("/")[0], root, location)
    except UnicodeDecodeError:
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
    """Keys other than the source, the id and the content type are the user's own metadata."""
    entry = dict(entry)
    source, given, content_type = (_take(entry, keys) for keys in (_SOURCE_KEYS, _ID_KEYS, ("content_type",)))
    if not source or "\0" in source:
        raise UsageError("It needs a `source`: a path or a gs:// URI.")
    source = locate(source, base)
    nested = entry.pop("metadata") if isinstance(entry.get("metadata"), dict) else {}
    identity = given_id(given) if given else document_id(source, root)
    content_type = content_type and canonical(content_type)
    return DocumentRef(identity, source, content_type, _clean(entry | nested), manifest, given_id=bool(given))


class _BadLine(Exception):
    """Its number, and what is wrong with it."""


def _take(entry: Entry, names: tuple[str, ...]) -> str | None:
    spelled = {key.strip().lower().replace("-", "_").replace(" ", "_"): key for key in entry}
    for name in names:
        if name in spelled:
            value = entry.pop(spelled[name])
            if not isinstance(value, str | int | None):
                raise UsageError(f"`{name}` must be text.")
            return None if value is None else str(value).strip() or None
    return None


def _clean(value: Any) -> Any:
    if isinstance(value, dict):
        return {canonical(key): _clean(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_clean(item) for item in value]
    return canonical(value) if isinstance(value, str) else value


def _json_entries(file: TextIO) -> Iterator[tuple[int, Entry]]:
    for number, line in enumerate(file, 1):
        if line.strip():
            try:
                entry = msgspec.json.decode(line, type=Entry | str)
            except (msgspec.DecodeError, RecursionError):
                advice = _UNPACK_ARRAY if line.lstrip().startswith("[") else _ONE_OBJECT
                raise _BadLine(number, advice) from None
            yield number, {"source": entry} if isinstance(entry, str) else entry


def _csv_entries(file: TextIO) -> Iterator[tuple[int, Entry]]:
    skipped, delimiter, columns = _csv_header(file)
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
                yield skipped + rows.line_num, {column: cell for column, cell in named if column and cell}
    except csv.Error as error:
        raise _BadLine(skipped + rows.line_num, f"It is not valid CSV ({error}).") from None


def _csv_header(file: TextIO) -> tuple[int, str, list[str]]:
    """The header is the first line with a source column, which also shows what separates the cells."""
    for number, line in enumerate(file, 1):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            row = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            columns = [cell.strip() for cell in row]
            if any(column.lower() in _SOURCE_KEYS for column in columns):
                return number, delimiter, columns
    raise _BadLine(1, "It needs a header with a `source` column.")
