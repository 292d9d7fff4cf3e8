"""Damaged files end in chunks that match their text, or in a fitting error."""

import pytest

from benchmarks.damaged import READ, damages, is_fitting, reindexed, trials
from docbeam.schemas.errors import DocumentError
from docbeam.schemas.settings import Limits, ParseSettings
from docbeam.transforms.parse.pdf.sources import tesseract
from tests.parse.pdf_builder import parse
from tests.parse.rich_files import rich_pdf

both_parsers = pytest.mark.parametrize("parser", ["pdfium", "pdfplumber"])
PAGE_BOX = b"/MediaBox [ 0 0 612 792 ]"


def test_seeded_damage_of_every_kind(tmp_path):
    for name, damage in damages(tmp_path).items():
        results = dict(trials(tmp_path / name, damage, range(12), ParseSettings()))
        assert {seed: result for seed, result in results.items() if not is_fitting(name, result)} == {}, name
        assert READ in results.values() or (
            name.startswith(("bytes.", "parts-missing.")) and name.endswith("x")
        )


def edited(folder, old, new, count=1):
    path = folder / "a.pdf"
    whole = rich_pdf(path)
    assert old in whole
    path.write_bytes(reindexed(whole.replace(old, new, count)))
    return path


@both_parsers
@pytest.mark.parametrize(
    ("old", "new"),
    [(b"/Type /Page\n", b"/Type /Pagf\n"), (PAGE_BOX, b"/MediaBox [ 0 0 612 %s.0 ]" % (b"9" * 50))],
    ids=["unknown type", "endless"],
)
def test_a_damaged_page_is_named_and_the_others_are_read(tmp_path, parser, old, new):
    path = edited(tmp_path, old, new)
    document = parse(path, assets_dir=tmp_path, pdf_parser=parser)
    assert document.unread_pages == [1]
    assert [segment.text[:11] for segment in document.segments] == ["", "2. Results\n", "3. Pictures"]
    assert tesseract.read_page(path, 1, "eng", Limits()) == []


@both_parsers
def test_a_file_of_damaged_pages_is_not_taken_for_a_scan(tmp_path, parser):
    with pytest.raises(DocumentError) as caught:
        parse(edited(tmp_path, b"/Type /Page\n", b"/Type /Pagf\n", count=3), pdf_parser=parser)
    assert caught.value.code == "PARSE_FAILED"


def test_pdfium_reads_what_pdfplumber_gives_up_on(tmp_path):
    document = parse(edited(tmp_path, b"/Rotate 0", b"/Rotate"), pdf_parser="pdfplumber")
    assert (document.metadata.title_en, document.unread_pages) == ("A Log of Harbour Tides", [])
