import pytest

from docbeam.schemas.errors import DocumentError, ErrorCode
from docbeam.schemas.settings import MEGABYTE, Limits, ParseSettings
from docbeam.transforms.parse import read_draft
from docbeam.transforms.parse.formats import Formats
from tests.parse.docx_builder import docx, image_bytes, members, paragraph, parse_bytes, row, table, zipped

DOCX, MARKDOWN, TEXT = (Formats().choose(name).media_type for name in ("a.docx", "a.md", "a.txt"))
WORD = docx(paragraph("hello"))
PAGE = b"\n<!-- gateway -->\n<!DOCTYPE html><html><body>Sign in</body></html>"


def compound_file(stream):
    return b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504) + stream.encode("utf-16-le")


def failure(folder, data, name, **options):
    with pytest.raises(DocumentError) as raised:
        parse_bytes(folder, data, name, **options)
    assert str(folder) not in raised.value.message
    return raised.value


def case_name(value):
    return "" if isinstance(value, bytes) else None


@pytest.mark.parametrize(
    ("data", "name", "content_type", "media_type"),
    [
        (b"hello", "NOTES.TXT", None, TEXT),
        (b"hello", "a.md", "text/plain; charset=UTF-8", MARKDOWN),
        (b"hello", "a.markdown", "Application/Octet-Stream", MARKDOWN),
        (b"hello", "download", "text/markdown", MARKDOWN),
        (WORD, "report v1.2", DOCX, DOCX),
        (WORD, "a.docx", "application/haansoftdocx", DOCX),
        (b'<div align="center">hello</div>', "README.md", None, MARKDOWN),
        (b"hello: a PDF starts with %PDF-1.7\nand ends with %%EOF", "a.txt", None, TEXT),
    ],
    ids=case_name,
)
def test_accepted(tmp_path, data, name, content_type, media_type):
    document = parse_bytes(tmp_path, data, name, content_type=content_type)
    assert document.media_type == media_type
    assert "hello" in document.text


@pytest.mark.parametrize(
    ("data", "name", "words"),
    [
        (b"x", "a.doc", "old Word"),
        (b"x", "a.XLS", "Save it as XLSX"),
        (b"x", "a.ppt", "Save it as PPTX"),
        (compound_file("Workbook"), "a.xlsx", "Save it as XLSX"),
        (b"x", "a.csv", ".pdf, .docx"),
        (b"x", "noextension", ".pdf, .docx"),
        (compound_file("WordDocument"), "a.docx", "old Word"),
        (compound_file("HwpSummaryInformation"), "a.pdf", "HWP"),
        (zipped({"Contents/header.xml": ""}), "a.docx", "HWPX"),
        (zipped({"_rels/.rels": "", "xl/workbook.xml": ""}), "a.docx", "Excel"),
        (zipped({"_rels/.rels": "", "ppt/presentation.xml": ""}), "a.docx", "PowerPoint"),
        (zipped({"content.xml": ""}), "a.docx", "OpenDocument"),
        (zipped({"a.txt": ""}), "a.docx", "archive"),
        (b"{\\rtf1 x}", "a.docx", "RTF"),
        (image_bytes(), "a.pdf", "picture"),
        (WORD, "a.pdf", "end in .docx"),
        (b"%PDF-1.7\n", "a.txt", "end in .pdf"),
        *((PAGE, f"a.{suffix}", "HTML") for suffix in ("pdf", "docx", "txt", "md", "hwp", "xlsx")),
    ],
    ids=case_name,
)
def test_another_format_is_named(tmp_path, data, name, words):
    error = failure(tmp_path, data, name)
    assert error.code == ErrorCode.UNSUPPORTED_FORMAT
    assert words in error.message


@pytest.mark.parametrize(("name", "content_type"), [("a.txt", "application/pdf"), ("a.hwp", "text/plain")])
def test_the_content_type_must_agree(tmp_path, name, content_type):
    assert failure(tmp_path, b"x", name, content_type=content_type).code == ErrorCode.UNSUPPORTED_FORMAT


@pytest.mark.parametrize(
    ("data", "name", "code"),
    [
        *((b"", f"a.{suffix}", ErrorCode.EMPTY_DOCUMENT) for suffix in ("pdf", "docx", "txt", "md")),
        (b" \r\n\t" * 2000, "a.pdf", ErrorCode.EMPTY_DOCUMENT),
        ("\ufeff\u3000\n".encode(), "a.txt", ErrorCode.EMPTY_DOCUMENT),
        (docx(paragraph(" ") + table(row("", ""))), "a.docx", ErrorCode.EMPTY_DOCUMENT),
        (WORD[:-30], "a.docx", ErrorCode.PARSE_FAILED),
        (WORD[:100] + zipped({"xl/workbook.xml": ""}), "a.docx", ErrorCode.PARSE_FAILED),
        (b"no header", "a.pdf", ErrorCode.PARSE_FAILED),
        (zipped({"word/styles.xml": "<a/>"}), "a.docx", ErrorCode.PARSE_FAILED),
        (compound_file("EncryptedPackage"), "a.docx", ErrorCode.ENCRYPTED_DOCUMENT),
    ],
    ids=case_name,
)
def test_codes(tmp_path, data, name, code):
    assert failure(tmp_path, data, name).code == code


@pytest.mark.parametrize(
    ("data", "name", "setting", "limit"),
    [
        (b"x" * (MEGABYTE + 1), "a.txt", "file_mb", 1),
        (zipped({**members(paragraph("x")), "padding": bytes(MEGABYTE)}), "a.docx", "unpacked_mb", 1),
        (b"hello", "a.md", "characters", 4),
        (WORD, "a.docx", "characters", 4),
    ],
    ids=case_name,
)
def test_a_limit_names_its_setting(tmp_path, data, name, setting, limit):
    error = failure(tmp_path, data, name, limits=Limits(**{setting: limit}))
    assert error.code == ErrorCode.LIMIT_EXCEEDED
    assert f"limits.{setting}" in error.message
    assert parse_bytes(tmp_path, data, name, limits=Limits(**{setting: limit + 1})).text


@pytest.mark.parametrize(
    ("data", "product"),
    [
        (b"\x9b DRMONE  This Document is encrypted and protected by Fasoo DRM\0", "Fasoo"),
        (b"SCDSA002\0\0", "SoftCamp"),
        (b"<## NASCA DRM FILE - VER1.00 ##>\x06", "NASCA"),
        (compound_file("EncryptedPackage DRMEncryptedTransform"), "Microsoft"),
    ],
    ids=case_name,
)
def test_a_drm_wrapper_is_named(tmp_path, data, product):
    for name in ("a.hwp", "a.xlsx", "a.pdf"):
        error = failure(tmp_path, data, name)
        assert error.code == ErrorCode.ENCRYPTED_DOCUMENT and product in error.message


def test_a_missing_file(tmp_path):
    with pytest.raises(DocumentError) as raised:
        read_draft(Formats().choose("a.txt"), tmp_path / "gone", ParseSettings(), Limits(), None)
    assert raised.value.code == ErrorCode.SOURCE_MISSING
