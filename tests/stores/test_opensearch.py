"""OpenSearch's faults, TLS and credentials, staged by a proxy in front of the real server."""

import base64
import datetime
import ipaddress
import json
import ssl
from functools import partial

import pytest
import requests
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from docbeam.backends.stores import opensearch as module
from docbeam.schemas.errors import DocbeamError, Unavailable
from tests.stores.samples import created, keys, unit
from tests.stores.stand_ins import forward


@pytest.fixture
def proxy(opensearch, stand_in, monkeypatch):
    server = stand_in(partial(forward, opensearch.url))
    monkeypatch.setenv("DOCBEAM_OPENSEARCH_URL", server.url)
    return server


def refuse_items(proxy, refusal):
    """`refusal` takes a bulk item's source, and gives its result if it is not to reach the server."""
    upstream = proxy.answer

    def answer(request):
        if not request.path.endswith("_bulk"):
            return upstream(request)
        lines, items = request.body.splitlines(keepends=True), []
        for action, source in zip(lines[::2], lines[1::2], strict=True):
            refused = refusal(json.loads(source))
            items += (
                [{"index": refused}]
                if refused
                else upstream(request._replace(body=action + source)).json()["items"]
            )
        return 200, {"items": items}

    proxy.answer = answer


def test_only_the_items_that_got_429_are_sent_again(proxy, connect):
    store, sent = connect("opensearch"), []
    made = created(store)

    def busy_twice(source):
        sent.append(source["document_id"])
        return source["document_id"] == "b" and sent.count("b") < 3 and {"status": 429}

    refuse_items(proxy, busy_twice)
    store.write(made, [unit(name) for name in "abc"])
    assert (sent, store.count(made)) == (["a", "b", "c", "b", "b"], 3)


def test_a_server_that_stays_busy_is_unavailable(proxy, connect, monkeypatch):
    store = connect("opensearch")
    made = created(store)
    monkeypatch.setattr(module, "_BUSY_SECONDS", 0.2)
    refuse_items(proxy, lambda _: {"status": 429})
    with pytest.raises(Unavailable, match="busy"):
        store.write(made, [unit("a")])


def test_a_refused_item_fails_its_document_alone_and_is_not_quoted(proxy, project):
    error = {"type": "mapper_parsing_exception", "reason": "Preview of field's value: 'poison'"}
    refuse_items(proxy, lambda source: "poison" in source["text"] and {"status": 400, "error": error})
    project.write("bad.txt", "A poison pill.")
    project.write("good.txt", "A harmless heron.")
    report = project.ingest(settings={"stores": "opensearch", "jobs.attempts": 1})
    assert [failure.message for failure in report.failures] == [
        "OpenSearch refused a request with mapper_parsing_exception. See its log."
    ]
    assert list(project.served()) == ["good.txt"]
    project.assert_stores_match_catalog()


def test_a_large_write_is_split_and_the_alias_moves_in_one_call(proxy, connect, monkeypatch):
    store = connect("opensearch")
    first, second = created(store), created(store, 2)
    monkeypatch.setattr(module, "_BULK_BYTES", 1000)
    store.write(second, [unit("a", position=number, text="기준금리를 동결") for number in range(20)])
    assert len([request for request in proxy.seen if request.path.endswith("_bulk")]) > 3
    store.point_alias(first)
    proxy.seen.clear()
    store.point_alias(second)
    assert [request.path for request in proxy.seen if request.method != "GET"] == ["/_aliases"]
    by_hand = {
        "query": {"bool": {"must": {"match": {"text": "금리"}}, "filter": {"term": {"kind": "chunk"}}}}
    }
    assert requests.post(f"{proxy.url}/docbeam-current/_count", json=by_hand).json()["count"] == 20


def test_an_answer_from_some_shards_is_no_answer(proxy, connect):
    store = connect("opensearch")
    made = created(store)
    proxy.answer = lambda _: (200, {"_shards": {"successful": 1, "failed": 1}, "hits": {"hits": []}})
    with pytest.raises(Unavailable, match="shards"):
        keys(store, made)


def test_a_blocked_index_is_named_as_such(opensearch, connect):
    store = connect("opensearch")
    made = created(store)
    requests.put(f"{opensearch.url}/{made.name}/_block/write").raise_for_status()
    with pytest.raises(DocbeamError, match="blocks writes"):
        store.write(made, [unit("a")])


_ABOUT = {"tagline": "The OpenSearch Project", "version": {"number": "3.1.0"}}


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ((401, {}), "DOCBEAM_OPENSEARCH_PASSWORD"),
        ((404, {}), "does not lead to OpenSearch"),
        ((200, {"title": "qdrant", "version": "1.16.0"}), "does not lead to OpenSearch"),
        ((200, _ABOUT | {"version": {"number": "1.3.20"}}), "2.4 or later"),
    ],
)
def test_check_says_what_to_mend(stand_in, connect, monkeypatch, reply, said):
    monkeypatch.setenv("DOCBEAM_OPENSEARCH_URL", stand_in(lambda _: reply).url)
    with pytest.raises(DocbeamError, match=said):
        connect("opensearch").check(8)


def test_credentials_come_from_the_address_or_their_own_variables(stand_in, connect, monkeypatch):
    server = stand_in(lambda _: (200, _ABOUT))
    monkeypatch.setenv("DOCBEAM_OPENSEARCH_URL", server.url.replace("//", "//kim:p%40ss%2F@") + "/under/")
    connect("opensearch").check(8)
    monkeypatch.setenv("DOCBEAM_OPENSEARCH_PASSWORD", "비밀:%41")
    connect("opensearch").check(8)
    sent = [base64.b64decode(each.headers["authorization"].split()[1]).decode() for each in server.seen]
    assert (sent, server.seen[0].path) == (["kim:p@ss/", "kim:비밀:%41"], "/under/")


def _self_signed(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(days=1)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(loopback, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(secret + certificate.public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


@pytest.mark.filterwarnings("ignore:.*(verify_certs|Unverified HTTPS)")
def test_tls_is_verified_unless_that_is_turned_off(stand_in, connect, monkeypatch, tmp_path):
    server = stand_in(lambda _: (200, _ABOUT), tls=_self_signed(tmp_path / "test.pem"))
    for name in ("opensearch", "qdrant"):
        monkeypatch.setenv(f"DOCBEAM_{name.upper()}_URL", server.url)
        with pytest.raises(DocbeamError, match="certificate could not be verified"):
            connect(name).check(8)
    assert server.seen == []
    for verify in (str(tmp_path / "test.pem"), "false"):
        monkeypatch.setenv("DOCBEAM_OPENSEARCH_VERIFY", verify)
        connect("opensearch").check(8)
    assert len(server.seen) == 2
