"""Fetches an address from the settings, and follows its redirects to public addresses only."""

import ipaddress
import socket
import threading
import time
from urllib.parse import urljoin

import urllib3
from requests.utils import DEFAULT_CA_BUNDLE_PATH
from urllib3.exceptions import HTTPError
from urllib3.util import Url, parse_url

from docbeam.backends import interrupt
from docbeam.backends.models.endpoint import ModelError
from docbeam.schemas.settings import MEGABYTE

_MOST_REDIRECTS, _SECONDS, _MOST_BYTES = 10, 30, 8 * MEGABYTE
_INTERVAL, _LONGEST_PAUSE = 0.2, 60  # between two requests of this process
_CARRIES_IPV4 = [
    ipaddress.ip_network(each) for each in ("64:ff9b::/96", "2002::/16", "::/96", "::ffff:0:0/96")
]

_turn = threading.Lock()
_next_request = 0.0


def fetch(url: str) -> bytes | None:
    """The start of the content, or None where there is none to be had. A passing fault is raised."""
    configured = parse_url(url)
    try:
        for _ in range(_MOST_REDIRECTS):
            target = parse_url(url)
            if target.scheme not in ("http", "https") or not target.host:
                return None
            addresses = _addresses(target.host.strip("[]"))
            if (target.host, target.port) != (configured.host, configured.port) and not all(
                map(is_public, addresses)
            ):
                return None
            response, content = _get(target, addresses[0])
            if response.status == 429 or response.status >= 500:
                raise ModelError(f"{target.host} is busy or failing (HTTP {response.status}).", pause=0)
            if not (location := response.get_redirect_location()):
                return content if response.status == 200 else None
            url = urljoin(url, location)
    except ValueError:  # a redirect to something that is no address
        return None
    except (OSError, HTTPError):
        raise ModelError(
            "The DOI's service or publisher cannot be reached. Check the network.", pause=0
        ) from None
    return None


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _CARRIES_IPV4)


def _addresses(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def _get(target: Url, address: str) -> tuple[urllib3.BaseHTTPResponse, bytes]:
    """Connects to the address that was checked, since a second look-up might give another."""
    _wait_for_turn()
    pool = (
        urllib3.HTTPSConnectionPool(
            address,
            target.port,
            server_hostname=target.host,
            assert_hostname=target.host,
            ca_certs=DEFAULT_CA_BUNDLE_PATH,
        )
        if target.scheme == "https"
        else urllib3.HTTPConnectionPool(address, target.port)
    )
    headers = {"Host": target.netloc or "", "User-Agent": "docbeam"}
    deadline, content = time.monotonic() + _SECONDS, bytearray()
    with (
        pool,
        pool.urlopen(
            "GET", target.request_uri, headers=headers, retries=False, timeout=_SECONDS, preload_content=False
        ) as response,
    ):
        _obey_limits(response)
        while len(content) < _MOST_BYTES and (piece := response.read1(MEGABYTE, decode_content=True)):
            content += piece
            if time.monotonic() > deadline:
                raise TimeoutError
    return response, bytes(content)


def _wait_for_turn() -> None:
    with _turn:
        interrupt.sleep(max(_next_request - time.monotonic(), 0))
        _put_off(_INTERVAL)


def _obey_limits(response: urllib3.BaseHTTPResponse) -> None:
    asked, limit, interval = (
        int(value) if (value := response.headers.get(name, "").removesuffix("s")).isdecimal() else 0
        for name in ("Retry-After", "X-Rate-Limit-Limit", "X-Rate-Limit-Interval")
    )
    _put_off(max(min(asked, _LONGEST_PAUSE), min(interval, _LONGEST_PAUSE * limit) / max(limit, 1)))


def _put_off(seconds: float) -> None:
    global _next_request
    _next_request = max(_next_request, time.monotonic() + seconds)
