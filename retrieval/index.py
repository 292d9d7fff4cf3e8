"""The Python API for searching. `docbeam` exports these names."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from docbeam.backends.profile import Choices
from docbeam.backends.workspace import DEFAULT_OUTPUT, Workspace
from docbeam.retrieval import counts, reader
from docbeam.retrieval.knowledge.entity import EntityView, look_up
from docbeam.retrieval.knowledge.related import Related, related
from docbeam.retrieval.results import Answer, Document, Hit, KeyCount, SearchResult, Section, ValueCount
from docbeam.retrieval.search.searcher import Searcher
from docbeam.schemas.search import Filters
from docbeam.schemas.where import parse_where


class Index(Searcher):
    """An open index. Keep one for many queries; threads may share it."""

    def ask(
        self, question: str, k: int = 5, *, filters: Filters | None = None, rerank: bool = False
    ) -> Answer:
        from docbeam.retrieval.answer import answer

        return answer(self.search(question, k, filters=filters, rerank=rerank), self.workspace.settings.chat)

    def section(self, near: Hit | Section, step: int = 0) -> Section:
        """Return the whole section, or with `step` -1 or 1 the one before or after."""
        return reader.section(
            self.workspace, self.scope, near.document_id, near.chunk_index, step, near.token
        )

    def document(self, document: Hit | Section | str) -> Document:
        if isinstance(document, str):
            return reader.whole_document(self.workspace, self.scope, document)
        return reader.whole_document(self.workspace, self.scope, document.document_id, document.token)

    def related(self, document: Hit | Section | str, limit: int = 10) -> list[Related]:
        """Return the documents that share concepts or authors with this one, cite it or are cited by it."""
        document_id = document if isinstance(document, str) else document.document_id
        return related(self.workspace, self.scope, document_id, limit)

    def entity(self, name: str, limit: int = 100) -> EntityView:
        """Return what the documents say about the thing of this name, under any of its names."""
        return look_up(self.workspace, self.scope, name, limit)

    def scoped(self, where: Sequence[str]) -> Self:
        """Return a view in which only the documents that pass `where` exist. Filters can only narrow it."""
        return self.within(parse_where(where))

    def key_counts(self, *, where: Sequence[str] = (), limit: int = 100) -> list[KeyCount]:
        """Count the documents that have each key of metadata."""
        return counts.key_counts(self.workspace, self.scope, where, limit)

    def value_counts(self, key: str, *, where: Sequence[str] = (), limit: int = 100) -> list[ValueCount]:
        """Count the documents that have each value of the key, the commonest first."""
        return counts.value_counts(self.workspace, self.scope, key, where, limit)


@contextmanager
def open_index(
    output: str | Path = DEFAULT_OUTPUT,
    *,
    profile: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Iterator[Index]:
    with Workspace.open(output, Choices(profile, settings)) as workspace:
        yield Index(workspace)


def search(
    query: str,
    k: int = 10,
    *,
    output: str | Path = DEFAULT_OUTPUT,
    profile: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> SearchResult:
    """Search once, as `docbeam search` does. The options are those of `Index.search`."""
    with open_index(output, profile=profile, settings=settings) as index:
        return index.search(query, k, **options)


def ask(
    question: str,
    k: int = 5,
    *,
    output: str | Path = DEFAULT_OUTPUT,
    profile: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Answer:
    """Answer one question, as `docbeam ask` does. The options are those of `Index.ask`."""
    with open_index(output, profile=profile, settings=settings) as index:
        return index.ask(question, k, **options)
