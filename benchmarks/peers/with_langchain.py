"""The usual LangChain stack. Its indexing API embeds only the chunks that it has not seen."""

from pathlib import Path

import faiss
from langchain_community.docstore.in_memory import InMemoryDocstore
from langchain_community.vectorstores import FAISS
from langchain_huggingface import HuggingFaceEmbeddings

from benchmarks.peers.model import CHUNK_TOKENS, options
from benchmarks.peers.timing import time_queries


def ingest(model: str, source: str, output: str) -> None:
    from langchain_classic.indexes import SQLRecordManager, index
    from langchain_community.document_loaders import PyPDFLoader
    from langchain_text_splitters import RecursiveCharacterTextSplitter

    store = _store(model, output)
    Path(output).mkdir(exist_ok=True)
    records = SQLRecordManager("peers", db_url=f"sqlite:///{output}/records.sqlite3")
    records.create_schema()
    splitter = RecursiveCharacterTextSplitter.from_huggingface_tokenizer(
        store.embeddings._client.tokenizer, chunk_size=CHUNK_TOKENS, chunk_overlap=0
    )
    pages = [page for path in sorted(Path(source).rglob("*.pdf")) for page in PyPDFLoader(path).load()]
    for page in pages:
        # pypdf can give lone surrogates, which the tokenizer refuses.
        page.page_content = page.page_content.encode(errors="replace").decode()
        # Metadata is hashed too, so a file's page count would make all its chunks new.
        page.metadata = {key: page.metadata[key] for key in ("source", "page")}
    # Large batches let the model group texts of one length, which is faster than the default of 100.
    index(
        splitter.split_documents(pages),
        records,
        store,
        cleanup="full",
        batch_size=10_000,
        key_encoder="sha256",
    )
    store.save_local(output)


def search(model: str, output: str, *queries: str) -> None:
    store = _store(model, output)
    time_queries(lambda query: store.similarity_search(query, k=10), queries)


def _store(model: str, output: str) -> FAISS:
    embeddings = HuggingFaceEmbeddings(model_name=model, model_kwargs=options(model))
    if Path(output).exists():
        return FAISS.load_local(output, embeddings, allow_dangerous_deserialization=True)  # its own file
    return FAISS(embeddings, faiss.IndexFlatL2(len(embeddings.embed_query("a"))), InMemoryDocstore(), {})
