"""LlamaIndex's ingestion pipeline. With a document store it redoes only the pages that changed."""

from pathlib import Path

from llama_index.core import SimpleDirectoryReader, StorageContext, VectorStoreIndex
from llama_index.core.ingestion import IngestionPipeline
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.storage.docstore import SimpleDocumentStore
from llama_index.embeddings.huggingface import HuggingFaceEmbedding

from benchmarks.peers.model import CHUNK_TOKENS, options
from benchmarks.peers.timing import time_queries


def ingest(model: str, source: str, output: str) -> None:
    embedding = _embedding(model)
    splitter = SentenceSplitter(
        chunk_size=CHUNK_TOKENS, chunk_overlap=0, tokenizer=embedding._model.tokenizer.tokenize
    )
    # File sizes and dates are hashed too, and would make every page of an edited file new.
    pages = SimpleDirectoryReader(source, filename_as_id=True, file_metadata=lambda _: {}).load_data()
    for page in pages:
        page.set_content(page.text.encode(errors="replace").decode())  # pypdf's lone surrogates
        page.excluded_embed_metadata_keys = page.excluded_llm_metadata_keys = list(page.metadata)
    known = Path(output).exists()
    storage = StorageContext.from_defaults(persist_dir=output if known else None)
    seen = SimpleDocumentStore.from_persist_path(f"{output}/seen.json") if known else SimpleDocumentStore()
    pipeline = IngestionPipeline(
        transformations=[splitter, embedding],
        docstore=seen,
        vector_store=storage.vector_store,
        disable_cache=True,
    )
    nodes = pipeline.run(documents=pages)
    # The default vector store keeps no text, so hits are read from here.
    storage.docstore.add_documents([node.model_copy(update={"embedding": None}) for node in nodes])
    storage.persist(output)
    seen.persist(f"{output}/seen.json")


def search(model: str, output: str, *queries: str) -> None:
    from llama_index.core.data_structs import IndexDict

    storage = StorageContext.from_defaults(persist_dir=output)
    nodes = IndexDict(nodes_dict={name: name for name in storage.docstore.docs})
    index = VectorStoreIndex(index_struct=nodes, storage_context=storage, embed_model=_embedding(model))
    time_queries(index.as_retriever(similarity_top_k=10).retrieve, queries)


def _embedding(model: str) -> HuggingFaceEmbedding:
    from huggingface_hub.constants import HF_HUB_CACHE

    return HuggingFaceEmbedding(model_name=model, cache_folder=HF_HUB_CACHE, **options(model))
