"""Catches a worker image whose Python or Beam is not this process's. Its workers could not load the job."""

import logging
import os
import re
import sys
from importlib.metadata import version
from typing import Any

import requests

from docbeam.schemas.errors import UsageError

# Beam's own images, and tags such as py3.11-beam2.79.0.
_NAMED = re.compile(r"(?:beam_python|[:-]py)(3\.\d+)(?:_sdk:|-beam)(\d+\.\d+\.\d+)")
_GOOGLE_HOST = re.compile(r"([a-z0-9-]+-docker\.pkg\.dev|([a-z]+\.)?gcr\.io)")
_MANIFEST_TYPES = (
    "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, "
    "application/vnd.docker.distribution.manifest.list.v2+json, "
    "application/vnd.docker.distribution.manifest.v2+json"
)
_SECONDS = 20

log = logging.getLogger(__name__)

Versions = tuple[str, str]  # of Python, as 3.11, and of Beam


def require_same_versions(image: str | None, *, ask_registry: bool) -> None:
    if not image or image == os.environ.get("DOCBEAM_IMAGE"):  # this process runs in it
        return
    named = _NAMED.search(image)
    theirs = (named[1], named[2]) if named else _from_google_registry(image) if ask_registry else None
    ours = (f"{sys.version_info.major}.{sys.version_info.minor}", version("apache-beam"))
    if theirs is None and ask_registry:
        log.warning("The image's versions could not be read. It must have Python %s and Beam %s.", *ours)
    if theirs and theirs != ours:
        raise UsageError(
            f"The image has Python {theirs[0]} and Beam {theirs[1]}, and this command has Python {ours[0]} "
            f"and Beam {ours[1]}. Submit from the image, or build it with "
            f"--build-arg PYTHON={ours[0]} --build-arg BEAM={ours[1]}."
        )


def read_labels(session: requests.Session, repository_url: str, reference: str) -> Versions | None:
    """Read the versions from the labels that deploy/Dockerfile sets, through the OCI distribution API."""

    def get(path: str) -> Any:
        response = session.get(
            f"{repository_url}/{path}", headers={"Accept": _MANIFEST_TYPES}, timeout=_SECONDS
        )
        response.raise_for_status()
        return response.json()

    try:
        manifest = get(f"manifests/{reference}")
        if "manifests" in manifest:  # one for each platform, and perhaps attestations
            first = next(each for each in manifest["manifests"] if each["platform"]["os"] == "linux")
            manifest = get(f"manifests/{first['digest']}")
        labels = get(f"blobs/{manifest['config']['digest']}")["config"]["Labels"]
        return labels["docbeam.python"], labels["docbeam.beam"]
    except (requests.RequestException, KeyError, TypeError, StopIteration):
        return None


def _from_google_registry(image: str) -> Versions | None:
    """Google's credentials go to Google's registries alone."""
    import google.auth
    from google.auth.exceptions import GoogleAuthError
    from google.auth.transport.requests import AuthorizedSession

    parts = re.fullmatch(r"([^/]+)/([^:@]+)(?::([^@]+))?(?:@(.+))?", image)
    if not parts or not _GOOGLE_HOST.fullmatch(parts[1]):
        return None
    try:
        credentials, _ = google.auth.default(["https://www.googleapis.com/auth/cloud-platform"])
        url = f"https://{parts[1]}/v2/{parts[2]}"
        return read_labels(AuthorizedSession(credentials), url, parts[4] or parts[3] or "latest")
    except GoogleAuthError:
        return None
