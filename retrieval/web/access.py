"""Access control: with a token, whoever holds it; without one, this machine's own pages and programs."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.requests import Request

TOKEN_VARIABLE = "DOCBEAM_TOKEN"


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def authorize(request: Request, token: str | None) -> None:
    headers = request.headers
    if token:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(), token.encode()):
            raise Refusal(401, "UNAUTHORIZED", "Send the server's token, as `Authorization: Bearer TOKEN`.")
        return
    host = headers.get("host", "")
    # A site can point its own name at this machine, but cannot make the browser send ours.
    if not is_loopback(_host_name(host)):
        raise Refusal(
            403, "FORBIDDEN", f"Call this server as localhost, or start it with {TOKEN_VARIABLE} set."
        )
    own_page = headers.get("sec-fetch-site", "none") in ("same-origin", "none")
    if not own_page or headers.get("origin", f"http://{host}") != f"http://{host}":
        raise Refusal(403, "FORBIDDEN", "Pages of other sites may not call this server.")


def _host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""
