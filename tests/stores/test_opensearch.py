"""OpenSearch's faults, TLS and credentials, staged by a proxy in front of the real server."""

import base64
import datetime
import ipaddress
import json
import re
import ssl
from functools import partial

import pytest
import requests
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import docbeam
from docbeam.backends.stores import opensearch as module
from docbeam.backends.stores.opensearch import layout
from docbeam.schemas.errors import DocbeamError, Unavailable
from docbeam.schemas.index import Sweep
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
    assert [request.path for request in proxy.seen if request.method != "GET"][1:] == ["/_aliases"]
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


def test_only_a_reader_of_a_new_revision_or_a_sweep_refreshes(proxy, connect):
    def refreshes():
        return sum(request.path.endswith("_refresh") for request in proxy.seen)

    writer, reader = connect("opensearch"), connect("opensearch")
    made = created(writer)
    requests.put(f"{proxy.url}/{made.name}/_settings", json={"refresh_interval": -1}).raise_for_status()
    for token in (1, 2, 3):
        writer.write(made, [unit("a", token)])
    assert (refreshes(), keys(reader, made)) == (0, [])
    for _ in range(2):
        reader.refresh(made, 1)
    assert (len(keys(reader, made)), refreshes()) == (3, 1)
    writer.sweep(made, [Sweep("a", 3, None)])
    assert refreshes() == 2
    writer.close()
    assert len(keys(reader, made)) == 1


def test_a_commit_is_findable_at_once_from_another_process(proxy, project):
    project.write("a.txt", "A walrus.")
    project.ingest(settings={"stores": "opensearch"})
    requests.put(f"{proxy.url}/docbeam-current/_settings", json={"refresh_interval": -1}).raise_for_status()
    upstream = proxy.answer
    with docbeam.open_index(project.output) as index:
        assert index.search("walrus").hits
        all_done = 200, {"_shards": {"failed": 0, "successful": 1}}
        proxy.answer = lambda request: all_done if request.path.endswith("_refresh") else upstream(request)
        project.write("b.txt", "A heron.")
        project.ingest()
        proxy.answer = upstream
        assert index.search("heron").hits[0].passage == "A heron."


def test_it_needs_no_right_beyond_its_own_indexes(proxy, connect, monkeypatch):
    monkeypatch.setattr(layout, "MOST_HITS", 4)
    store = connect("opensearch")
    made = created(store)
    store.write(made, [unit("a", token) for token in range(1, 11)])
    store.sweep(made, [Sweep("a", 10, None)])
    store.point_alias(made)
    assert (store.alias_target(made.alias), store.count(made)) == (made.name, 1)
    assert not [each.path for each in proxy.seen if re.search("^/_alias/|scroll|by_query", each.target)]


def test_a_user_who_may_not_refresh_can_search(proxy, connect):
    made, upstream = created(connect("opensearch")), proxy.answer
    proxy.answer = lambda request: (403, {}) if request.path.endswith("_refresh") else upstream(request)
    reader = connect("opensearch")
    reader.refresh(made, 1)
    assert (keys(reader, made), reader.count(made)) == ([], 0)


def test_a_zone_aware_cluster_gets_a_copy_for_each_zone(opensearch, connect):
    def aware(attribute, zones, balance):
        names = ("attributes", "force.zone.values", "balance")
        values = zip(names, (attribute, zones, balance), strict=True)
        settings = {f"cluster.routing.allocation.awareness.{name}": value for name, value in values}
        requests.put(f"{opensearch.url}/_cluster/settings", json={"transient": settings}).raise_for_status()

    store = connect("opensearch")
    aware("zone", "a,b,c", True)
    try:
        # This node is in no zone, so creating waits for a shard that never starts.
        create = store._client.indices.create
        store._client.indices.create = partial(create, wait_for_active_shards=0)
        made = created(store)
    finally:
        aware(None, None, None)
    shown = requests.get(f"{opensearch.url}/{made.name}/_settings").json()
    assert shown[made.name]["settings"]["index"]["auto_expand_replicas"] == "0-2"


def test_vectors_too_wide_for_an_old_plugin_are_scanned(proxy, connect, caplog):
    reason = "Dimension value cannot be greater than 1024 for vector: embedding"
    refusal, upstream = (400, {"error": {"type": "mapper_parsing_exception", "reason": reason}}), proxy.answer
    proxy.answer = lambda request: refusal if b"knn_vector" in request.body else upstream(request)
    store = connect("opensearch")
    made = created(store, dimension=1536)
    store.write(made, [unit("a", dimension=1536)])
    assert len(keys(store, made)) == 1 and "will be scanned" in caplog.text
