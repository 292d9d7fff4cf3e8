import pytest

from docbeam.schemas.document import Metadata
from docbeam.transforms.parse.assemble import assemble
from docbeam.transforms.parse.draft import BylinePart, Draft, DraftBlock, DraftSegment, FrontMatter
from docbeam.transforms.parse.metadata.imprint import doi_in, venue_in, year_in
from docbeam.transforms.parse.metadata.people import read_byline
from tests.parse.pdf_builder import BOLD, ITALIC, PROSE, Pdf, blocks_of, texts_of


def with_role(document, role):
    return [
        text
        for block, text in zip(blocks_of(document), texts_of(document), strict=True)
        if block.role == role
    ]


def metadata_of(blocks, name="a.docx", **properties):
    return assemble(Draft("text/plain", [DraftSegment(blocks)], properties), name, None).metadata


def english_paper(pdf):
    pdf.centred(120, "Keeping a Ledger of the Tides", BOLD, 17)
    pdf.centred(141, "in a Small Harbour", BOLD, 17)
    pdf.text(200, 175, "Ada van Dijk", BOLD, 11)
    pdf.text(264, 171, "a", size=7)
    pdf.text(267.5, 175, ", Ben O. Clark", BOLD, 11)
    pdf.centred(190, "Department of Navigation, Harbour University", ITALIC)
    pdf.centred(203, "Port Talbot", ITALIC)
    pdf.centred(240, "Abstract", BOLD, 12)
    y = pdf.lines(
        100,
        pdf.paragraph(260, x=100, width=410, size=9),
        ["Keywords: tides; pilotage; record keeping."],
        size=9,
    )
    y = pdf.paragraph(
        pdf.lines(72, y + 10, ["1 Introduction"], BOLD, 12), f"{PROSE} See doi:10.9999/other. {PROSE}"
    )
    pdf.paragraph(y, f"{PROSE} {PROSE}")
    pdf.text(
        72,
        730,
        "Proceedings of the 4th Workshop on Ports, pages 1-9, 2019. DOI: 10.1234/ports.2019.4.",
        size=8,
    )


def test_an_english_paper(tmp_path):
    pdf = Pdf(tmp_path / "draft-2011.pdf")
    pdf.canvas.setTitle("Template for authors")
    english_paper(pdf)
    document = pdf.parse()
    metadata = document.metadata
    assert metadata.title_en == "Keeping a Ledger of the Tides in a Small Harbour"
    assert metadata.authors_en == ["Ada van Dijk", "Ben O. Clark"]
    assert metadata.affiliations == ["Department of Navigation, Harbour University"]
    assert metadata.keywords_en == ["tides", "pilotage", "record keeping"]
    assert (metadata.doi, metadata.publication_year) == ("10.1234/ports.2019.4", 2019)
    assert metadata.journal_or_conference == "Proceedings of the 4th Workshop on Ports"
    assert (metadata.summary, metadata.title_ko, metadata.authors_ko) == (PROSE, None, None)
    assert set(metadata.origins.values()) == {"text"}
    assert with_role(document, "abstract") == ["Abstract", PROSE]
    assert with_role(document, "title") == [metadata.title_en]
    assert [entry.title for entry in metadata.toc] == ["Abstract", "1 Introduction"]


def test_a_repository_s_cover_sheet_is_passed_over(tmp_path):
    pdf = Pdf(tmp_path / "a.pdf")
    pdf.text(72, 200, "See this at https://www.researchgate.net/publication/1")
    pdf.text(72, 300, "Recommended For You", BOLD, 24)
    pdf.new_page()
    english_paper(pdf)
    assert pdf.parse().metadata.title_en == "Keeping a Ledger of the Tides in a Small Harbour"


def test_a_korean_paper_in_both_languages(tmp_path):
    pdf = Pdf(tmp_path / "a.pdf")
    pdf.text(300, 60, "항만학회논문지 제12권 제3호(2020. 9)", size=8)
    pdf.centred(120, "작은 항구의 물때 기록에 관한 연구", size=18)
    pdf.centred(150, "(A Study of Tide Records in Small Harbours)", size=14)
    for x, korean, english in ((200, "김 하 늘", "(Haneul Kim)"), (340, "이   솔", "(Sol Lee)")):
        pdf.text(x, 190, korean, size=11)
        pdf.text(x, 206, english, size=9)
    pdf.centred(225, "바다대학교 항해학과")
    pdf.lines(100, 260, ["요 약 우리는 항구의 물때를 날마다 기록하였다.", "키워드: 물때, 항구, GPS"])
    pdf.lines(100, 310, ["Abstract We recorded the tides of a harbour daily.", "Keywords: tide, harbour"])
    pdf.paragraph(pdf.lines(72, 370, ["1. 서 론"], size=12))
    document = pdf.parse()
    metadata = document.metadata
    assert metadata.title_ko == "작은 항구의 물때 기록에 관한 연구"
    assert metadata.title_en == "A Study of Tide Records in Small Harbours"
    assert (metadata.authors_ko, metadata.authors_en) == (["김하늘", "이솔"], ["Haneul Kim", "Sol Lee"])
    assert (metadata.keywords_ko, metadata.keywords_en) == (["물때", "항구", "GPS"], ["tide", "harbour"])
    assert metadata.affiliations == ["바다대학교 항해학과"]
    assert (metadata.journal_or_conference, metadata.publication_year) == ("항만학회논문지", 2020)
    assert metadata.summary == "우리는 항구의 물때를 날마다 기록하였다."
    assert [text[:3] for text in with_role(document, "abstract")] == ["요 약", "Abs"]


def test_what_is_not_known_is_null(tmp_path):
    pdf = Pdf(tmp_path / "a.pdf")  # its properties say "untitled" and "anonymous", and give a date
    pdf.paragraph(200, f"{PROSE} It began in 1987.")
    assert pdf.parse().metadata == Metadata()


def test_properties_and_the_name_fill_in_what_the_text_lacks():
    blocks = [DraftBlock("paragraph", PROSE)]
    metadata = metadata_of(
        blocks, "10.1234_abc.5.pdf", title="Tide Tables", author="Ada Park; 김하늘", keywords="tides, fog"
    )
    assert (metadata.title_en, metadata.authors_en, metadata.authors_ko) == (
        "Tide Tables",
        ["Ada Park"],
        ["김하늘"],
    )
    assert (metadata.keywords_en, metadata.doi) == (["tides", "fog"], "10.1234/abc.5")
    assert (metadata.origins["title_en"], metadata.origins["doi"]) == ("properties", "file name")
    assert metadata_of(blocks, title="Microsoft Word - draft.doc", author="Windows User") == Metadata()


@pytest.mark.parametrize(
    ("name", "year"),
    [("report_2023.pdf", 2023), ("2019-2020.pdf", None), ("scan120234.pdf", None), ("2004.01234.pdf", None)],
)
def test_the_year_in_a_name(name, year):
    assert metadata_of([DraftBlock("paragraph", PROSE)], name).publication_year == year


def test_a_paper_without_pages():
    blocks = [
        DraftBlock("heading", "# Tide Tables", 1, "Tide Tables"),
        DraftBlock("paragraph", "Ada Park and Ben Clark"),
        DraftBlock("heading", "## Abstract", 2, "Abstract"),
        DraftBlock("paragraph", PROSE),
        DraftBlock("paragraph", "Keywords: tides, fog"),
        DraftBlock("heading", "## Method", 2, "Method"),
    ]
    document = assemble(Draft("text/markdown", [DraftSegment(blocks)]), "a.md", None)
    metadata = document.metadata
    assert (metadata.title_en, metadata.authors_en) == ("Tide Tables", ["Ada Park", "Ben Clark"])
    assert (metadata.summary, metadata.keywords_en) == (PROSE, ["tides", "fog"])
    assert with_role(document, "abstract") == ["## Abstract", PROSE]


def test_a_subtitle_is_not_an_author():
    blocks = [
        DraftBlock("heading", "Harbour Board", 1, role="title"),
        DraftBlock("paragraph", "Annual Accounts"),
    ]
    assert metadata_of(blocks).authors_en is None


@pytest.mark.parametrize(
    ("lines", "names"),
    [
        (["Ada Park\tada@example.org", "Ben Clark\tben@example.org"], ["Ada Park", "Ben Clark"]),
        (["Ada Park1*, Ben Clark2, and Cy", "Young1"], ["Ada Park", "Ben Clark", "Cy Young"]),
        (["Ada Park, Harbour University", "Ben Clark, Tide Institute"], ["Ada Park", "Ben Clark"]),
        (["Ada Park, Member, IEEE, and Ben Clark, Fellow, IEEE"], ["Ada Park", "Ben Clark"]),
        (["Ada Park", "Harbour University", "New Haven, CT 06520"], ["Ada Park"]),
        (["김하늘 이솔 남궁바다", "바다대학교 항해학과"], ["김하늘", "이솔", "남궁바다"]),
        (["김 하 늘*·이 솔**"], ["김하늘", "이솔"]),
        (["김하늘O, 이솔", "해양정보 주식회사"], ["김하늘", "이솔"]),
    ],
)
def test_bylines(lines, names):
    assert read_byline(FrontMatter([BylinePart(lines, "")], []), is_paper=True)[0] == names


def test_small_print():
    assert doi_in(["(https://doi.org/10.1000/a(1)2)."]) == "10.1000/a(1)2"
    assert doi_in(["doi.org/10.1000/jo", "DOI: 10.1000/jose.12"]) == "10.1000/jose.12"
    assert year_in(["Submitted: 3 May 2020 Published: 9 June 2024"]) == 2024
    assert year_in(["Journal of Tides, ISSN 2005-1234"]) is None
    assert venue_in(["IEEE Transactions on Ports, Vol. 3"]) == "IEEE Transactions on Ports"


def test_authors_side_by_side_over_two_columns(tmp_path):
    pdf = Pdf(tmp_path / "a.pdf")
    pdf.centred(100, "Keeping a Ledger of the Tides", BOLD, 17)
    for x, name in ((130, "Ada Park"), (380, "Ben Clark")):
        pdf.text(x, 140, name, BOLD, 12)
        pdf.lines(x, 156, ["Department of Navigation", "Harbour University"])
    pdf.text(160, 220, "Abstract", BOLD, 12)
    for x, y in ((72, 240), (320, 220)):
        pdf.paragraph(y, f"{PROSE} {PROSE}", x, 220)
    assert pdf.parse().metadata.authors_en == ["Ada Park", "Ben Clark"]
