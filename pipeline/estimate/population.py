"""Keeps a random few of any number of documents, and counts how many each of them stands for."""

import hashlib
import random
from contextlib import suppress
from dataclasses import dataclass, field

from docbeam.backends.files import is_remote
from docbeam.backends.files.local import path_of
from docbeam.schemas.jobs import DocumentRef
from docbeam.transforms.parse.formats import suffix_of

_CANDIDATES = 300  # kept of each stratum
_HASHED_BYTES = 2**16


@dataclass
class Candidate:
    ref: DocumentRef
    files: float = 1  # that it stands for
    contents: float = 1  # the same without copies, which are embedded only once


@dataclass
class _Stratum:
    """The documents of one format and about one file size."""

    files: int = 0
    contents: int = 0
    kept: list[Candidate] = field(default_factory=list)


class Population:
    """The documents that a run would work on. No file is opened, unless another has the very same size."""

    def __init__(self) -> None:
        self.documents = 0
        self._strata: dict[tuple[str, int], _Stratum] = {}
        self._dice = random.Random(0)
        self._unhashed: dict[int, str | None] = {}
        self._contents: set[bytes] = set()
        self._candidates: dict[str | bytes, Candidate] = {}

    def add(self, ref: DocumentRef) -> None:
        self.documents += 1
        stratum = self._strata.setdefault((suffix_of(ref.source), ref.size.bit_length() // 2), _Stratum())
        stratum.files += 1
        content = self._content_of(ref)
        if content in self._contents:
            if original := self._candidates.get(content):
                original.files += 1
            return
        if isinstance(content, bytes):
            self._contents.add(content)
        stratum.contents += 1
        place = self._dice.randrange(stratum.contents)
        if place < _CANDIDATES:
            candidate = self._candidates[content] = Candidate(ref)
            stratum.kept.insert(place, candidate)
            del stratum.kept[_CANDIDATES:]

    def candidates(self) -> list[Candidate]:
        """Return the documents that were kept, in random order. Together they stand for all."""
        found = []
        for stratum in self._strata.values():
            files = sum(each.files for each in stratum.kept)
            found += [
                Candidate(each.ref, each.files * stratum.files / files, stratum.contents / len(stratum.kept))
                for each in stratum.kept
            ]
        self._dice.shuffle(found)
        return found

    def _content_of(self, ref: DocumentRef) -> str | bytes:
        """Return what stands for the file's content: a digest, or its path if no other file has its size."""
        if ref.is_row or is_remote(ref.source):
            checksum = ref.stamp.rpartition(":")[2]
            return f"{ref.size} {checksum}".encode() if checksum not in ("", "None") else ref.source
        if ref.size not in self._unhashed:
            self._unhashed[ref.size] = ref.source
            return ref.source
        if first := self._unhashed[ref.size]:
            self._unhashed[ref.size], digest = None, _digest(first, ref.size)
            self._contents.add(digest)
            if first in self._candidates:
                self._candidates[digest] = self._candidates.pop(first)
        return _digest(ref.source, ref.size)


def _digest(location: str, size: int) -> bytes:
    """Hash a file's two ends. Its last bytes hold an archive's checksums, or a PDF's id."""
    content = location.encode()
    with suppress(OSError), path_of(location).open("rb") as file:
        content = file.read(_HASHED_BYTES)
        if size > _HASHED_BYTES:
            file.seek(max(_HASHED_BYTES, size - _HASHED_BYTES))
            content += file.read(_HASHED_BYTES)
    return hashlib.blake2b(b"%d %s" % (size, content), digest_size=8).digest()
