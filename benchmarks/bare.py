"""The limit of an ingest's speed: the model on the same texts, with nothing around it."""

import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.measure import Measured, docbeam, measure
from docbeam.schemas.settings import EmbedSettings, Settings


def stored_chunks(output: Path) -> list[dict]:
    import pyarrow.parquet as pq

    with tempfile.TemporaryDirectory() as folder:
        measure(docbeam("export", "--to", folder, "-o", output))
        return pq.read_table(f"{folder}/chunks").to_pylist()


def measure_bare_model(chunks: list[dict], model: str = EmbedSettings().model) -> Measured:
    texts = {"\n".join(filter(None, [chunk["context"], chunk["text"]])) for chunk in chunks}
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(sorted(texts), file)
        file.flush()
        return measure([sys.executable, "-m", __name__, file.name, model])


if __name__ == "__main__":
    from docbeam.backends.models.embedding import load_embedder

    embedder = load_embedder(EmbedSettings(model=sys.argv[2]))
    with ThreadPoolExecutor(Settings().cores) as threads:
        list(
            threads.map(
                embedder.embed_documents, ([text] for text in json.loads(Path(sys.argv[1]).read_text()))
            )
        )
