"""Installs the top-level folders as `docbeam.*`, so they never shadow a user's own modules."""

from pathlib import Path

from setuptools import find_packages, setup

LAYERS = ["schemas", "backends", "transforms", "retrieval", "pipeline"]
LAYER_PACKAGES = find_packages(include=[*LAYERS, *(f"{layer}.*" for layer in LAYERS)])
DASK = ["apache-beam[dask]>=2.79,<3"]
LANGCHAIN = ["langchain-core>=1,<2"]
MCP = ["mcp>=2.4,<3"]
QDRANT = ["qdrant-client>=1.16,<2"]
SERVE = [
    "anyio>=4.2",
    "prometheus-client>=0.20",
    "python-multipart>=0.0.18",
    "starlette>=1,<2",
    "uvicorn>=0.34",
]

setup(
    name="docbeam",
    version="0.2.0",
    description="An Apache Beam pipeline that turns documents into a search index and keeps it right",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=["docbeam", *(f"docbeam.{package}" for package in LAYER_PACKAGES)],
    package_dir={"docbeam": "api", **{f"docbeam.{layer}": layer for layer in LAYERS}},
    package_data={
        "docbeam": ["py.typed"],
        "docbeam.backends.models": ["*.toml"],
        "docbeam.retrieval.web": ["page/*", "page/vendor/*"],
    },
    entry_points={"console_scripts": ["docbeam = docbeam.pipeline.cli:main"]},
    install_requires=[
        "alembic>=1.16,<2",
        "apache-beam>=2.79,<3",
        "cloudpickle>=3",
        "cryptography>=42",
        "faiss-cpu>=1.16,<2",
        "filelock>=3.18",
        "google-cloud-storage>=3,<4",
        "huggingface-hub>=1,<3",
        "kiwipiepy>=0.24,<0.25",
        "lxml>=5",
        "markdown-it-py>=3",
        "mecab-ko>=1.0.3,<2",
        "msgspec>=0.19",
        "numpy>=2",
        "olefile>=0.47",
        "onnx>=1.18,<2",
        "onnxruntime>=1.32,<2",
        "opensearch-py>=3,<4",
        "pdfplumber>=0.11,<0.12",
        "pillow>=10",
        "psutil>=6",
        "psycopg[binary]>=3.2,<4",
        "pyarrow>=18",
        "pyjwt>=2.16,<3",
        "pypdfium2>=5,<6",
        "python-docx>=1.2,<2",
        "pyyaml>=6",
        "requests>=2.32",
        "safetensors>=0.5",
        "sqlalchemy>=2.1,<3",
        "tantivy>=0.27,<0.28",
        "tenacity>=9",
        "tokenizers>=1.0,<1.1",
        "tqdm>=4.66",
        "turbohtml>=1.15,<2",
        "watchfiles>=1",
        "urllib3>=2.2",
    ],
    extras_require={
        "dask": DASK,
        "gcp": ["apache-beam[gcp]>=2.79,<3", "wheel>=0.45"],
        "langchain": LANGCHAIN,
        "mcp": MCP,
        "qdrant": QDRANT,
        "serve": SERVE,
        "test": [
            *DASK,
            *LANGCHAIN,
            *MCP,
            *QDRANT,
            *SERVE,
            "pytest-xdist",
            "openapi-spec-validator",
            "playwright",
            "axe-playwright-python",
            "duckdb",
            "gcp-storage-emulator",
            "hypothesis",
            "langchain-tests",
            "pytest",
            "reportlab",
            "trustme",
            "wheel",
        ],
        "lint": [
            "import-linter",
            "mypy",
            "ruff",
            "types-olefile",
            "types-psutil",
            "types-pyyaml",
            "types-requests",
            "types-tqdm",
            "lxml-stubs",
        ],
    },
)
