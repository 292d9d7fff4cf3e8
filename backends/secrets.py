"""Secrets by reference: a cluster's workers fetch them from Google Secret Manager into their environment."""

import base64
import os
from collections.abc import Sequence
from functools import partial

from docbeam.backends.retry import retry_during_outage
from docbeam.schemas.errors import DocbeamError, Unavailable

_URL = "https://secretmanager.googleapis.com"
_PATIENCE_SECONDS = 30


def load_secrets(references: Sequence[str]) -> None:
    """Each is VARIABLE=projects/P/secrets/S/versions/V. A variable that is already set stays."""
    for reference in references:
        variable, _, name = reference.partition("=")
        if not os.environ.get(variable):
            os.environ[variable] = retry_during_outage(partial(_access, name), _PATIENCE_SECONDS)


def _access(name: str) -> str:
    import google.auth
    import requests
    from google.auth.exceptions import GoogleAuthError, TransportError
    from google.auth.transport.requests import AuthorizedSession

    url = os.environ.get("DOCBEAM_SECRET_MANAGER_URL", _URL)
    try:
        if url.startswith("https://"):
            credentials, _ = google.auth.default(["https://www.googleapis.com/auth/cloud-platform"])
            session = AuthorizedSession(credentials)
        else:
            session = requests.Session()  # a token never travels in the clear
        with session:
            reply = session.get(f"{url}/v1/{name}:access", timeout=20)
    except (requests.RequestException, TransportError):
        raise Unavailable("Secret Manager cannot be reached. Check the network.") from None
    except GoogleAuthError:
        raise DocbeamError(f"No Google credentials were found to read the secret {name}.") from None
    if reply.status_code == 429 or reply.status_code >= 500:
        raise Unavailable(f"Secret Manager answered {reply.status_code}. Run again later.")
    if not reply.ok:
        raise DocbeamError(
            f"Secret Manager answered {reply.status_code} for {name}. Check that the version is enabled, "
            "and that this account has the role secretmanager.secretAccessor on it."
        )
    return base64.b64decode(reply.json()["payload"].get("data", "")).decode().strip()
