"""Access control: with a token, whoever holds it; without one, this machine's own pages and programs."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.requests import Request

from docbeam.retrieval.tokens import TOKEN_VARIABLE, InvalidToken, is_signed_token, scope_of
from docbeam.schemas.where import Where


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def authorize(request: Request, token: str | None) -> Where | None:
    """Return the scope of a read-only caller, or None for one who may do everything."""
    headers = request.headers
    scheme, _, given = headers.get("authorization", "").partition(" ")
    given = given.strip() if scheme.lower() == "bearer" else ""
    if token:
        try:
            return None if hmac.compare_digest(given.encode(), token.encode()) else scope_of(given, token)
        except InvalidToken as error:
            raise Refusal(401, "UNAUTHORIZED", str(error)) from None
    if is_signed_token(given):  # whose sender counts on its scope
        raise Refusal(
            401, "UNAUTHORIZED", f"This server cannot check a token. Start it with {TOKEN_VARIABLE} set."
        )
    host = headers.get("host", "")
    # A site can point its own name at this machine, but cannot make the browser send ours.
    if not is_loopback(_host_name(host)):
        raise Refusal(
            403, "FORBIDDEN", f"Call this server as localhost, or start it with {TOKEN_VARIABLE} set."
        )
    own_page = headers.get("sec-fetch-site", "none") in ("same-origin", "none")
    if not own_page or headers.get("origin", f"http://{host}") != f"http://{host}":
        raise Refusal(403, "FORBIDDEN", "Pages of other sites may not call this server.")
    return None


def _host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""
