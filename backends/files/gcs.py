"""Google Cloud Storage."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import requests
from google.api_core import exceptions
from google.auth.credentials import AnonymousCredentials
from google.auth.exceptions import GoogleAuthError, TransportError
from google.cloud import storage
from google.cloud.storage.exceptions import DataCorruption
from google.cloud.storage.retry import DEFAULT_RETRY

from docbeam.backends.files.base import FileInfo
from docbeam.backends.shared import per_process
from docbeam.schemas.errors import DocbeamError, Unavailable

# Every write of ours is the same bytes under the same name again, so all calls may be repeated.
RETRY = DEFAULT_RETRY.with_delay(initial=0.25, maximum=8).with_timeout(30)


def gcs_files() -> "GcsFiles":
    return _connect(os.environ.get("STORAGE_EMULATOR_HOST"))


@per_process
def _connect(emulator: str | None) -> "GcsFiles":
    if emulator:
        return GcsFiles(storage.Client(project="emulated", credentials=AnonymousCredentials()))
    try:
        return GcsFiles(storage.Client(project=None))
    except GoogleAuthError:
        raise DocbeamError(
            "No Google credentials were found. Run `gcloud auth application-default login`, "
            "or set GOOGLE_APPLICATION_CREDENTIALS."
        ) from None


class _Refused(OSError, DocbeamError):
    """Callers treat it as they would a local fault, and one that nobody catches is shown as it is."""

    def __str__(self) -> str:
        return f"{self.strerror}."


class _Absent(_Refused, FileNotFoundError):
    pass


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except exceptions.NotFound:
        raise _Absent(errno.ENOENT, "No such bucket or object in Cloud Storage; check the name") from None
    except (
        exceptions.RetryError,
        exceptions.ServerError,
        exceptions.TooManyRequests,
        requests.RequestException,
        TransportError,
        DataCorruption,
    ):
        raise Unavailable("Cloud Storage cannot be reached. Check the network, and run again.") from None
    except (exceptions.Forbidden, exceptions.Unauthorized, GoogleAuthError):
        raise _Refused(errno.EACCES, "Cloud Storage denied access; check the account's roles") from None
    except (exceptions.GoogleAPICallError, ValueError):
        raise _Refused(errno.EINVAL, "Cloud Storage refused the bucket or object name") from None


class GcsFiles:
    def __init__(self, client: Any) -> None:
        self._client = client

    def stat(self, location: str) -> FileInfo | None:
        with suppress(FileNotFoundError), _translated():
            bucket, name = _split(location)
            if name and not name.endswith("/"):
                blob = self._client.bucket(bucket).get_blob(name, retry=RETRY)
                return _info(bucket, blob) if blob else None
        return None

    def is_folder(self, location: str) -> bool:
        with suppress(FileNotFoundError), _translated():
            return any(True for _ in self._list(location, max_results=1)) or not _split(location)[1]
        return False

    def walk(self, folder: str, depth: int | None = None) -> Iterator[FileInfo]:
        with _translated():
            for blob in self._list(folder, delimiter="/" if depth == 1 else None):
                if not blob.name.endswith("/"):  # a folder's placeholder
                    yield _info(_split(folder)[0], blob)

    def level(self, folder: str) -> Iterator[FileInfo | str]:
        """Give the objects directly in a folder, and then the location of each subfolder."""
        bucket = _split(folder)[0]
        with _translated():
            listing = self._list(folder, delimiter="/")
            yield from (_info(bucket, blob) for blob in listing if not blob.name.endswith("/"))
            yield from (f"gs://{bucket}/{prefix}" for prefix in listing.prefixes)

    def names(self, folder: str) -> list[str]:
        with _translated():
            listing = self._list(folder, delimiter="/")
            paths = [blob.name for blob in listing] + list(listing.prefixes)
        # The console marks a folder with an empty object of the folder's own name.
        own = f"{_split(folder)[1].rstrip('/')}/"
        return [path.rstrip("/").rpartition("/")[2] for path in paths if path != own]

    @contextmanager
    def local_copy(self, location: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="docbeam-") as folder:
            path = Path(folder, "download")
            with _translated():
                self._blob(location).download_to_filename(path, retry=RETRY)
            yield path

    def read(self, location: str) -> bytes:
        with _translated():
            return bytes(self._blob(location).download_as_bytes(retry=RETRY))

    def write(self, location: str, content: bytes | Path, staging: str) -> None:
        blob = self._blob(location)
        with _translated():
            if isinstance(content, Path):
                blob.upload_from_filename(content, retry=RETRY)
            else:
                blob.upload_from_string(content, "application/octet-stream", retry=RETRY)

    def delete(self, location: str) -> None:
        try:
            self._delete_object(location)
        except FileNotFoundError:
            for info in list(self.walk(location)):
                with suppress(FileNotFoundError):
                    self._delete_object(info.location)

    def _delete_object(self, location: str) -> None:
        with _translated():
            self._blob(location).delete(retry=RETRY)

    def _blob(self, location: str) -> Any:
        bucket, name = _split(location)
        return self._client.bucket(bucket).blob(name)

    def _list(self, folder: str, **options: Any) -> Any:
        bucket, name = _split(folder)
        prefix = f"{name.removesuffix('/')}/" if name else None
        return self._client.list_blobs(bucket, prefix=prefix, retry=RETRY, **options)


def _split(location: str) -> tuple[str, str]:
    bucket, _, name = location.removeprefix("gs://").partition("/")
    return bucket, name


def _info(bucket: str, blob: Any) -> FileInfo:
    stamp = f"{blob.generation}:{blob.crc32c}"
    modified = blob.updated.timestamp() if blob.updated else 0
    return FileInfo(f"gs://{bucket}/{blob.name}", blob.size, stamp, modified, content_type=blob.content_type)
