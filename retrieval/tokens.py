"""Read-only bearer tokens for a scope: JSON Web Tokens, signed with the server's own token."""

import os
import re
from collections.abc import Sequence
from datetime import datetime

import jwt

from docbeam.schemas.errors import UsageError
from docbeam.schemas.where import Where, parse_where

TOKEN_VARIABLE = "DOCBEAM_TOKEN"

_ALGORITHM, _AUDIENCE = "HS256", "docbeam"
_SHORTEST_SECRET = 32
_LONGEST_TOKEN = 8000  # what proxies allow a header


class InvalidToken(Exception):
    pass


def server_token() -> str | None:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if token and not re.fullmatch("[!-~]+", token):
        raise UsageError(f"{TOKEN_VARIABLE} must be printable ASCII with no spaces.")
    return token or None


def sign_token(where: Sequence[str], *, expires: datetime | None = None, secret: str | None = None) -> str:
    """Return a read-only token for the documents that pass `where`. The default secret is DOCBEAM_TOKEN."""
    parse_where(where)
    secret = secret or server_token() or ""
    if len(secret) < _SHORTEST_SECRET:
        raise UsageError(
            f"Signing needs the server's {TOKEN_VARIABLE}, with at least {_SHORTEST_SECRET} characters, "
            "since a token lets its holder guess the secret offline. `openssl rand -hex 32` makes one."
        )
    claims = {"aud": _AUDIENCE, "where": list(where)} | ({"exp": int(expires.timestamp())} if expires else {})
    token = jwt.encode(claims, jwt.Key.load(secret, _ALGORITHM), _ALGORITHM)
    if len(token) > _LONGEST_TOKEN:
        raise UsageError(
            "These conditions make the token too long for a header. Group the documents instead."
        )
    return token


def is_signed_token(text: str) -> bool:
    """Whether it has the form of one, valid or not."""
    return text.startswith("eyJ") and text.count(".") == 2


def scope_of(token: str, secret: str) -> Where:
    if len(secret) >= _SHORTEST_SECRET:
        try:
            key = jwt.Key.load(secret, _ALGORITHM)
            claims = jwt.decode(token, key, [_ALGORITHM], {"require": ["where"]}, audience=_AUDIENCE)
            if isinstance(claims["where"], list):
                return parse_where(claims["where"])
        except jwt.ExpiredSignatureError:
            raise InvalidToken("The token has expired. Ask for a new one.") from None
        except (jwt.PyJWTError, UsageError):
            pass
    raise InvalidToken("Send the server's token or a signed one, as `Authorization: Bearer TOKEN`.")
