"""An index as a LangChain retriever. It needs the extra `langchain`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from docbeam.backends.profile import Choices
from docbeam.backends.workspace import DEFAULT_OUTPUT, Workspace
from docbeam.retrieval.index import Index
from docbeam.retrieval.results import Hit
from docbeam.schemas.errors import missing_extra
from docbeam.schemas.search import Filters

try:
    from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables.config import run_in_executor
    from pydantic import ConfigDict
except ModuleNotFoundError:
    raise missing_extra("The LangChain retriever", "langchain") from None


class DocbeamRetriever(BaseRetriever):
    """Gives a `Document` for each hit. `invoke` also takes `k`, and a `where` that narrows this one's."""

    model_config = ConfigDict(extra="forbid")  # a misspelt `where` must not widen the scope

    output: str | Path = DEFAULT_OUTPUT
    profile: str | Path | None = None
    settings: dict[str, Any] | None = None
    index: Index | None = None  # an open one to share, in place of the three above
    k: int = 4
    where: list[str] = []  # noqa: RUF012  (pydantic copies it)
    rerank: bool = False
    one_per_document: bool = False

    def model_post_init(self, context: Any, /) -> None:
        super().model_post_init(context)
        # The workspace lets go of its connections when it is collected.
        self.index = self.index or Index(Workspace.open(self.output, Choices(self.profile, self.settings)))
        self.index.scoped(self.where)  # so that a faulty condition fails here

    def _get_relevant_documents(
        self,
        query: str,
        *,
        run_manager: CallbackManagerForRetrieverRun,
        k: int | None = None,
        where: Sequence[str] = (),
        verbose: bool = False,  # LangChain's own, which it passes on
    ) -> list[Document]:
        assert self.index
        result = self.index.scoped(self.where).search(
            query,
            self.k if k is None else k,
            filters=Filters(where=where),
            rerank=self.rerank,
            one_per_document=self.one_per_document,
        )
        return list(map(_document, result.hits))

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        """The base class would drop the options."""
        return await run_in_executor(
            None, self._get_relevant_documents, query, run_manager=run_manager.get_sync(), **options
        )


def _document(hit: Hit) -> Document:
    metadata = {
        "document_id": hit.document_id,
        "source": hit.source,
        "title": hit.paper_metadata.title,
        "page_no": hit.page_no,
        "section_path": hit.section_metadata.section_path,
        "chunk_index": hit.chunk_index,
        "relevance_score": hit.relevance_score,
    }
    return Document(
        hit.section_content,
        id=f"{hit.document_id}#{hit.chunk_index}",
        metadata=hit.paper_metadata.extra | metadata,
    )
