"""Reads a labelled set in BEIR's layout: corpus.jsonl, queries.jsonl, and judgements in a TSV file."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from docbeam.schemas.errors import UsageError

Grades = dict[str, int]  # by document, for the relevant ones alone


class Entry(msgspec.Struct, frozen=True):
    id: str | int = msgspec.field(name="_id")
    text: str | None = None
    title: str | None = None


class Question(msgspec.Struct, frozen=True):
    text: str
    grades: Grades


class LabelledSet:
    def __init__(self, folder: str | Path, split: str = "test") -> None:
        """Reads the questions at once, so that a mistake in them shows before the corpus is embedded."""
        self.folder = Path(folder).expanduser().resolve()
        judgements = [self.folder / "qrels" / f"{split}.tsv", self.folder / "qrels.tsv"]
        grades = _grades(next(filter(Path.exists, judgements), judgements[0]))
        self.questions = [
            Question(entry.text or "", grades[str(entry.id)])
            for entry in _entries(self.folder / "queries.jsonl")
            if str(entry.id) in grades
        ]
        if not self.questions:
            raise UsageError("No query of this set has a relevant document. Check the ids in its qrels.")

    def corpus(self) -> Iterator[tuple[str, str]]:
        """Yield each document's id and text. Empty ones are left out, and so can never be found."""
        for entry in _entries(self.folder / "corpus.jsonl"):
            if text := "\n\n".join(filter(None, (entry.title, entry.text))).strip():
                yield str(entry.id), text


def _entries(path: Path) -> Iterator[Entry]:
    for number, line in _lines(path):
        try:
            yield msgspec.json.decode(line, type=Entry)
        except (msgspec.DecodeError, RecursionError):
            raise UsageError(
                f"Line {number} of {path.name} must be a JSON object with `_id` and `text`."
            ) from None


def _grades(path: Path) -> dict[str, Grades]:
    grades: dict[str, Grades] = {}
    for place, (number, line) in enumerate(_lines(path)):
        try:
            query, document, score = line.rstrip("\n").split("\t")
            grade = int(float(score))
        except (ValueError, OverflowError):
            if place == 0:
                continue  # the header
            raise UsageError(
                f"Line {number} of {path.name} must be a query id, a document id and a score, between tabs."
            ) from None
        if grade > 0:
            grades.setdefault(query, {})[document] = grade
    return grades


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())
    except UnicodeDecodeError:
        raise UsageError(f"{path.name} is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise UsageError(
            f"{path} cannot be read: {error.strerror}. A BEIR folder holds corpus.jsonl, queries.jsonl, "
            "and qrels/test.tsv or qrels.tsv."
        ) from None
