"""The two ways to Qdrant: a server, or a folder that the client itself keeps."""

import logging
import os
import sqlite3
import threading
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from qdrant_client import QdrantClient
from qdrant_client.common.client_exceptions import ResourceExhaustedResponse
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse

from docbeam.backends.stores.common import server_url
from docbeam.schemas.errors import DocbeamError, Unavailable, UsageError

_TRANSIENT = (408, 429, 500, 502, 503, 504)


class Server:
    def __init__(self) -> None:
        url = server_url("DOCBEAM_QDRANT_URL")
        key = os.environ.get("DOCBEAM_QDRANT_API_KEY", "").strip() or None
        if "@" in url.netloc or url.query:
            raise UsageError("DOCBEAM_QDRANT_URL takes no credentials. Set DOCBEAM_QDRANT_API_KEY instead.")
        if key and not (key.isascii() and key.isprintable()):
            raise UsageError("DOCBEAM_QDRANT_API_KEY must be printable ASCII.")
        logging.getLogger("httpx").setLevel(logging.WARNING)  # or each request is a line
        port = 443 if url.scheme == "https" else 6333  # for a URL that names none
        self._client = QdrantClient(
            url.geturl(), port=port, api_key=key, timeout=120, check_compatibility=False
        )

    @contextmanager
    def use(self) -> Iterator[QdrantClient]:
        try:
            yield self._client
        except (ResponseHandlingException, ResourceExhaustedResponse) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise DocbeamError(
                    "Qdrant's TLS certificate could not be verified. "
                    "Set SSL_CERT_FILE to its authority's certificate file."
                ) from None
            raise _unreachable() from None
        except UnexpectedResponse as error:
            if error.status_code in _TRANSIENT:
                raise _unreachable() from None
            if error.status_code in (401, 403):
                raise DocbeamError("Qdrant denied access. Check DOCBEAM_QDRANT_API_KEY.") from None
            raise DocbeamError(
                f"Qdrant refused a request with HTTP {error.status_code}. "
                "Check DOCBEAM_QDRANT_URL, and see the server's log."
            ) from None

    def close(self) -> None:
        self._client.close()


class Folder:
    """Local mode allows one client for a folder and one thread for a client, so stores share one."""

    def __init__(self, path: Path, wait_seconds: float) -> None:
        self._path, self._wait_seconds = path, wait_seconds
        with _registering:
            self._shared = _folders.setdefault(path.resolve(), _SharedFolder(path))

    @contextmanager
    def use(self) -> Iterator[QdrantClient]:
        with self._shared.thread_lock:
            try:
                client = self._shared.open(self._wait_seconds)
                self._shared.users.add(self)
                yield client
            except sqlite3.Error as error:
                raise DocbeamError(
                    f"The Qdrant folder failed: {error}. Check that it is writable and its disk has room."
                ) from None

    def vacuum(self) -> None:
        """Rewrite the SQLite files that hold the points, whose free pages keep deleted ones."""
        with self.use():
            for file in self._path.glob("collection/*/storage.sqlite"):
                with closing(sqlite3.connect(file)) as database:
                    database.execute("VACUUM")

    def close(self) -> None:
        with self._shared.thread_lock:
            self._shared.users.discard(self)
            if not self._shared.users:
                self._shared.close()


class _SharedFolder:
    def __init__(self, path: Path) -> None:
        self.thread_lock = threading.RLock()
        self.users: set[Folder] = set()
        self._path = path
        self._client: QdrantClient | None = None
        # Qdrant's own lock comes after it has read the files, and does not wait.
        self._lock = FileLock(path / "docbeam.lock", thread_local=False)

    def open(self, wait_seconds: float) -> QdrantClient:
        if self._client is None:
            self._path.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire(wait_seconds)
                with warnings.catch_warnings(action="ignore"):  # about its size, on every command
                    self._client = QdrantClient(path=str(self._path), force_disable_check_same_thread=True)
            except (Timeout, RuntimeError):
                raise Unavailable(
                    "Another process has the Qdrant folder open, and only one can. "
                    "Wait for that process, or run a Qdrant server and set DOCBEAM_QDRANT_URL."
                ) from None
            finally:
                if self._client is None:
                    self._lock.release()
        return self._client

    def close(self) -> None:
        if self._client is not None:
            self._client.close()
            self._client = None
            self._lock.release()


_folders: dict[Path, _SharedFolder] = {}
_registering = threading.Lock()


def _unreachable() -> Unavailable:
    return Unavailable("Qdrant cannot be reached, or is busy. Check that it runs, and DOCBEAM_QDRANT_URL.")
