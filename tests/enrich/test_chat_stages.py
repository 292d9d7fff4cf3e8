import pytest
from hypothesis import given
from hypothesis import strategies as st

import docbeam
from docbeam.backends.profile import Choices
from docbeam.transforms.enrich.repair import Change, applied, is_faithful
from docbeam.transforms.enrich.summary import read_metadata
from docbeam.transforms.parse.assemble import assemble
from docbeam.transforms.parse.draft import Draft, DraftBlock, DraftSegment
from tests import steps
from tests.enrich.stored import artifact, document_of
from tests.parse.pdf_builder import BOLD, Pdf
from tests.project import prose
from tests.retrieval.model_server import Raw

PAPER = "# Tides\n\nBy Mina Park. doi:10.1234/tides.12\n\nThe sea rises twice a day."


def test_the_model_outranks_the_parser_but_cannot_invent_authors_or_a_doi(project, chat):
    project.write("tides-2019.md", PAPER)
    project.ingest()
    parsed = document_of(project, "tides-2019.md").metadata
    told = {"title_en": "On Tides", "authors_en": ["Mina Park", "Nobody Else"], "doi": "10.1234/tides.1"}
    chat.replies(told | {"summary": "Lunar\0 gravitation explained.", "authors_ko": ["박없음"]})
    project.ingest(settings={"enrich.metadata": True})
    metadata = document_of(project, "tides-2019.md").metadata
    assert (metadata.title_en, metadata.authors_en, metadata.authors_ko) == ("On Tides", ["Mina Park"], None)
    assert (metadata.doi, metadata.publication_year) == (parsed.doi, 2019)
    assert [metadata.origins[key] for key in ("summary", "publication_year")] == ["model", "file name"]
    assert docbeam.search("gravitation", output=project.output).hits[0].relevance_score > 0.5
    assert artifact(project, "summaries", "tides-2019.md")["title_en"] == "On Tides"

    project.ingest()  # with the stage off again
    assert document_of(project, "tides-2019.md").metadata == parsed
    assert artifact(project, "summaries", "tides-2019.md") is None


def test_a_long_document_is_summed_up_in_parts_and_only_the_failed_call_is_repeated(project, chat):
    text = prose(1, paragraphs=130) + " Finis."
    project.write("long.txt", text)
    project.settings["enrich.metadata"] = True
    chat.script = lambda call: "oops" if call.data["text"].endswith("Finis.") else {"summary": "Start."}
    assert "1 of 2 calls failed" in project.ingest().warnings[0].message
    chat.script = lambda call: {"summary": " ".join(call.data.get("parts", ["End."]))}
    assert project.ingest().usage["chat_calls"] == 2
    assert document_of(project, "long.txt").metadata.summary == "Start. End."


def test_twin_attempts_agree_though_only_one_reaches_the_model(project, chat):
    project.write("other.txt", "Something else.")
    project.ingest()
    path = project.write("tides.md", PAPER)
    chat.replies(Raw(500), {"summary": "The sea."})
    with project.open() as workspace:
        workspace.settings = Choices(None, project.settings | {"enrich.metadata": True}).over({})
        worker = steps.start_worker(workspace)
        chunk_set = steps.prepare(worker, path)
        first, twin = read_metadata(worker.enriching, chunk_set), read_metadata(worker.enriching, chunk_set)
    assert (first, list(first.skipped), len(chat.calls)) == (twin, ["metadata"], 2)


def test_a_model_that_is_down_is_soon_left_alone(project, chat):
    for number in range(12):
        project.write(f"{number}.txt", prose(number, 1, 1))
    chat.replies(Raw(503))
    report = project.ingest(settings={"enrich.metadata": True, "enrich.concurrency": 1})
    assert (report.documents.indexed, len(report.warnings), len(chat.calls)) == (12, 12, 5)


def write_figure_and_table(project):
    pdf = Pdf(project.docs / "a.pdf")
    pdf.paragraph(100)
    pdf.new_page()
    pdf.paragraph(100)
    pdf.image(100, 220, 300, 150)
    pdf.text(100, 390, "Figure 1: The harbour.")
    pdf.grid([100, 200, 300], 480, [["Port", "Ships"], ["Busan", "17"], ["Oslo", "4"]])
    pdf.save()


@pytest.mark.parametrize("status", [400, 413, 415])
def test_where_a_picture_is_refused_the_caption_serves(project, chat, status):
    write_figure_and_table(project)
    chat.script = lambda call: Raw(status) if "image_url" in str(call.body) else {"description": "Counts."}
    assert project.ingest(settings={"enrich.figures": True}).warnings == []
    assert {each.type: each.description for each in document_of(project, "a.pdf").assets} == {
        "figure": None,
        "table": "Counts.",
    }
    assert project.ingest(settings={"enrich.figures": True}, force="chunk").usage == {}


def test_figures_and_tables_are_described_and_found_by_their_description(project, chat):
    write_figure_and_table(project)
    chat.script = lambda call: {"description": "Traffic counts." if call.data["rows"] else "A zeppelin."}
    project.ingest(settings={"enrich.figures": True})
    sent = {call.data["type"]: call for call in chat.calls}
    assert (sent["figure"].data["caption"], "Busan | 17" in sent["table"].data["rows"]) == (
        "Figure 1: The harbour.",
        True,
    )
    assert sent["figure"].body["messages"][1]["content"][2]["image_url"]["url"].startswith("data:image/png")
    hit = docbeam.search("zeppelin", output=project.output).hits[0]
    assert (hit.page_no, [each.description for each in hit.related_images]) == (2, ["A zeppelin."])
    assert sorted(artifact(project, "descriptions", "a.pdf").values()) == ["A zeppelin.", "Traffic counts."]


def test_repair_keeps_pages_and_offsets_and_refuses_a_changed_number(project, chat):
    pdf = Pdf(project.docs / "a.pdf")
    pdf.paragraph(
        pdf.lines(72, pdf.paragraph(100), ["1 Meth ods"], BOLD, 13), "The exper iment ran for a week."
    )
    pdf.new_page()
    pdf.paragraph(200, "We counted 17 sh ips.")
    pdf.save()
    project.ingest()
    before = document_of(project, "a.pdf")
    mends = {"1 Meth ods": "1 Methods", "exper iment": "experiment", "17 sh ips": "71 ships"}
    chat.script = lambda call: {
        "changes": [
            {"id": block["id"], "text": block["text"].replace(old, new), "level": 2}
            for block in call.data["blocks"]
            for old, new in mends.items()
            if old in block["text"]
        ]
        + [{"id": -1, "text": ""}]
    }
    report = project.ingest(settings={"enrich.repair": True})
    after = document_of(project, "a.pdf")
    assert after.text == before.text.replace("Meth ods", "Methods").replace("exper iment", "experiment")
    assert report.usage["repairs_refused"] == 1
    assert artifact(project, "repairs", "a.pdf")[0] == {"was": "1 Meth ods", "text": "1 Methods", "level": 2}
    assert [(each.level, each.title) for each in after.metadata.toc] == [(2, "1 Methods")]
    chunks = [chunk for chunk, _ in project.stored()[project.id_of("a.pdf")]]
    assert all(after.text[each.start : each.end] == each.text for each in chunks)
    assert (chunks[-1].page_no, chunks[-1].text, chunks[-1].section_title) == (
        2,
        "We counted 17 sh ips.",
        "1 Methods",
    )

    project.ingest(settings={"enrich.repair": False})
    assert document_of(project, "a.pdf") == before


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ("케 이스를 분석했 다", "케이스를 분석했다", True),
        ("The rnodel is cIear.", "The rnodel is clear.", True),
        ("It does not work.", "It does work.", False),
        ("It fell by -1.5 m.", "It fell by 1.5 m.", False),
        ("Rows 1 2 and 3.", "Rows 12 and 3.", False),
        ("The sea rises.", "Visit our shop now.", False),
        ("***", "", False),
    ],
)
def test_a_repair_may_mend_but_not_rewrite(old, new, kept):
    assert is_faithful(old, new) == kept


WORDS = st.text("ab가", min_size=1, max_size=4)
BLOCKS = st.tuples(st.sampled_from(["paragraph", "heading", "figure"]), WORDS, st.none() | WORDS)


@given(st.lists(st.lists(BLOCKS, max_size=3), max_size=4))
def test_a_repaired_document_is_laid_out_as_if_parsed_that_way(pages):
    pages = [*pages, [("paragraph", "end", None)]]

    def parse(mended):
        def block(kind, old, new):
            return DraftBlock(kind, "" if kind == "figure" else (mended and new) or old)

        segments = [DraftSegment([block(*each) for each in page], at) for at, page in enumerate(pages, 1)]
        return assemble(Draft("application/pdf", segments), "a.pdf", None)

    before, after = parse(False), parse(True)
    changes = {
        (block.start, block.end): Change(0, new)
        for segment, page in zip(before.segments, pages, strict=True)
        for block, (kind, _, new) in zip(segment.blocks, page, strict=True)
        if new and kind != "figure"
    }
    result = applied(before, changes)
    assert (result["text"], result["segments"]) == (after.text, after.segments)
    assert result["metadata"].toc == after.metadata.toc
