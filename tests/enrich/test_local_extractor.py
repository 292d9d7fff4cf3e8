import pytest
from hypothesis import given
from hypothesis import strategies as st

from docbeam.backends.models.tagger import Tagger
from docbeam.schemas.errors import UsageError
from docbeam.schemas.graph import name_key
from docbeam.schemas.settings import ChunkSettings, KnowledgeSettings
from docbeam.transforms.chunk import chunk_document
from docbeam.transforms.enrich.knowledge.authors import paired_names
from docbeam.transforms.enrich.knowledge.bundles import bundle
from docbeam.transforms.enrich.knowledge.graph import build_graph
from docbeam.transforms.enrich.knowledge.local import extract
from docbeam.transforms.parse.assemble import assemble
from docbeam.transforms.parse.draft import Draft, DraftBlock, DraftSegment
from tests.enrich.stored import facts
from tests.project import prose

MODEL = KnowledgeSettings().model


def document_of(text):
    return assemble(Draft("text/plain", [DraftSegment([DraftBlock("paragraph", text)])]), "a.txt", None)


def chunks_of(text, **settings):
    return chunk_document(document_of(text), ChunkSettings(**settings))


def graph_of(text):
    return build_graph(document_of(text), chunks_of(text), extract(text, MODEL), "local")


def read(text):
    graph = graph_of(text)
    return {each.name: (each.type, each.aliases) for each in graph.entities}, facts(graph)


def test_english_names_are_typed_merged_and_related():
    entities, triples = read(
        "Dr. Marie Curie was born in Warsaw. The World Health Organization (WHO) is based in Geneva.\n\n"
        "Curie never joined the WHO. The mayor of Paris met Marie Curie."
    )
    assert entities == {
        "Marie Curie": ("person", ["Curie"]),
        "World Health Organization": ("organization", ["WHO"]),
        **dict.fromkeys(["Warsaw", "Geneva", "Paris"], ("place", [])),
    }
    assert triples == [
        ("Marie Curie", "was born in", "Warsaw"),
        ("World Health Organization", "is based in", "Geneva"),
    ]


def test_a_sentence_longer_than_the_models_window_is_read_to_its_end():
    text = "1, " * 320 + "said Angela Merkel"
    assert [text[each.start : each.end] for each in extract(text, MODEL).names] == ["Angela Merkel"]


def test_a_model_without_labels_is_refused(tiny_model):
    with pytest.raises(UsageError, match="no token classifier"):
        Tagger(str(tiny_model))


def test_korean_names_are_typed_merged_and_related():
    entities, triples = read(
        "한국전자통신연구원(ETRI)은 자율주행 기술을 개발하였다. 김민수 교수가 부산에서 강연했다. "
        "금융위원회는 중앙행정기관이다."
    )
    assert entities["한국전자통신연구원"] == ("organization", ["ETRI"])
    assert [entities[name][0] for name in ("김민수", "부산", "금융위원회")] == [
        "person",
        "place",
        "organization",
    ]
    assert triples == [
        ("한국전자통신연구원", "개발하다", "자율주행 기술"),
        ("김민수", "에서 강연하다", "부산"),
        ("금융위원회", "is-a", "중앙행정기관"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "삼성전자는 공장을 짓지 않는다.",
        "삼성전자가 공장을 지으면 좋다.",
        "삼성전자는 공장을 지었는가?",
        "그는 이것을 만들었다.",
    ],
)
def test_what_is_denied_supposed_or_asked_is_no_fact(text):
    assert read(text)[1] == []


PIECES = [
    *"()[].,;|'😀2씨은을의",
    *["이다", "했다", "서울", "김민수", "대학교", "정부", "개발", "센서", "이하"],
    *[" ", "\n", "\u200b", " we use ", " is a ", "deep net", "(deep net)", "(dn)", "e.g.", "사용한다"],
]


@given(st.lists(st.sampled_from(PIECES), max_size=40))
def test_whatever_the_text_the_graph_points_into_it(pieces):
    text = document_of("x " + "".join(pieces)).text
    graph = graph_of(text)
    passages = [each.evidence for each in (*graph.triples, *graph.aliases)]
    passages += [mention for each in graph.entities for mention in each.mentions]
    assert all(each.text and each.text == text[each.start : each.end] for each in passages)
    assert {end for each in graph.triples for end in (each.subject, each.object)} <= {
        each.name for each in graph.entities
    }


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        (
            "우리는 차압 센서(differential pressure sensor)를 달았다.",
            [("차압 센서", "differential pressure sensor")],
        ),
        ("We train a support vector machine (SVM) here.", [("support vector machine", "SVM")]),
        ("결과는 다음 표(Table 2)와 같고, 무게는 질량(kg)으로 적는다.", []),
        ("This was shown before (Smith et al.) and in the appendix (see below).", []),
    ],
)
def test_brackets_define_a_term_only_where_they_name_it(text, pairs):
    assert [(each.name, each.alias) for each in graph_of(text).aliases] == pairs


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        ("TideNet is a graph neural network.", ("TideNet", "is-a", "graph neural network")),
        ("TideNet consists of a spectral encoder.", ("spectral encoder", "part-of", "TideNet")),
        ("TideNet uses gradient descent.", ("TideNet", "uses", "gradient descent")),
        ("We compare TideNet with WaveGAN.", ("TideNet", "compared-with", "WaveGAN")),
        ("We evaluate TideNet on OceanQA.", ("TideNet", "measured-on", "OceanQA")),
        ("수위 예측기는 차압 센서를 사용한다.", ("수위 예측기", "uses", "차압 센서")),
    ],
)
def test_typed_relations(text, fact):
    assert read(text)[1] == [fact]


def test_authors_are_paired_by_sound_whatever_their_order():
    latin = ["Shin Hong", "Ada Byron", "Kim, Min-su"]
    assert dict(paired_names(["김민수", "홍신", "박서연"], latin)) == {
        "김민수": "Kim, Min-su",
        "홍신": "Shin Hong",
    }


def test_spellings_of_one_name_share_a_key():
    assert name_key("The Acme Widgets, Inc.") == name_key("acme-widgets")
    assert name_key("㈜한빛 전자") == name_key("한빛전자")
    assert name_key("neural networks") == name_key("Neural Network")
    assert len({name_key(each) for each in ("C", "C++", "C#")}) == 3


def test_bundles_cover_overlapping_chunks_once():
    text = prose(1, paragraphs=30)
    chunks = chunks_of(text, strategy="fixed")
    bundles = bundle(chunks)
    assert "".join(text[each.start : each.end] for each in bundles) == text
    assert [index for each in bundles for index in each.chunks] == list(range(len(chunks)))
    assert bundles[1].context_start == bundles[1].start - 500
