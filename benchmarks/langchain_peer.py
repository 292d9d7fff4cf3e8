"""The usual LangChain stack on docbeam's default model. It runs in the peers' own environment.

langchain_peer.py ingest SOURCE_DIR OUT
langchain_peer.py search OUT QUERY
langchain_peer.py encode TEXTS.json VECTORS.npy     sentence-transformers' own vectors
"""

import json
import sys
from pathlib import Path
from typing import Any

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WINDOW = 126  # the model's 128, less its two special tokens


def embeddings() -> Any:
    from langchain_huggingface import HuggingFaceEmbeddings

    return HuggingFaceEmbeddings(model_name=MODEL)


def ingest(source: str, output: str) -> None:
    from langchain_community.document_loaders import PyPDFLoader
    from langchain_community.vectorstores import FAISS
    from langchain_text_splitters import RecursiveCharacterTextSplitter

    model = embeddings()
    splitter = RecursiveCharacterTextSplitter.from_huggingface_tokenizer(
        model._client.tokenizer, chunk_size=WINDOW, chunk_overlap=0
    )
    pages = [page for path in sorted(Path(source).rglob("*.pdf")) for page in PyPDFLoader(path).load()]
    for page in pages:  # pypdf can give lone surrogates, which the tokenizer refuses
        page.page_content = page.page_content.encode(errors="replace").decode()
    FAISS.from_documents(splitter.split_documents(pages), model).save_local(output)


def search(output: str, query: str) -> None:
    from langchain_community.vectorstores import FAISS

    store = FAISS.load_local(output, embeddings(), allow_dangerous_deserialization=True)  # its own file
    for hit in store.similarity_search(query, k=10):
        print(hit.metadata)


def encode(texts_file: str, vectors_file: str) -> None:
    import numpy as np
    from sentence_transformers import SentenceTransformer

    texts = json.loads(Path(texts_file).read_text())
    np.save(vectors_file, SentenceTransformer(MODEL).encode(texts, normalize_embeddings=True))


if __name__ == "__main__":
    {"ingest": ingest, "search": search, "encode": encode}[sys.argv[1]](*sys.argv[2:])
