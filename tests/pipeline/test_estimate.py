"""The estimate of a dry run."""

import json
import random
import zipfile
from itertools import islice

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from docbeam.pipeline.estimate.measures import Measure
from docbeam.pipeline.estimate.population import Population
from docbeam.pipeline.estimate.sampling import Sample
from docbeam.pipeline.estimate.sizing import text_sizes
from docbeam.schemas.jobs import DocumentRef
from docbeam.schemas.settings import Settings
from tests.project import prose, run_here


def estimate(run, *arguments):
    printed = run("ingest", *arguments, "--dry-run", "--json", "--estimate")[1]
    return json.loads(printed.splitlines()[-1])["estimate"]


def test_an_estimate_writes_nothing_and_knows_of_copies_and_of_the_cache(project, run):
    for number in range(6):
        project.write(f"{number}.txt", prose(number % 4, paragraphs=8))
    project.write("empty.txt", "")
    expected = estimate(run, project.docs)
    assert not project.output.exists()
    report = project.ingest()
    assert [expected[key] for key in ("documents", "failing", "chunks", "texts_to_embed")] == [
        7,
        1,
        report.chunks,
        report.embedded,
    ]
    stored = sum(path.stat().st_size for path in project.output.rglob("*") if path.is_file())
    assert 0.7 < expected["storage_bytes"] / stored < 1.3
    assert estimate(run, "--rebuild")["tokens_to_embed"] == 0
    assert "estimate" not in run("ingest", "--rebuild", "--dry-run", "--json")[1].replace(
        "test_an_estimate", ""
    )


def test_an_estimate_calls_no_endpoint(remote, models, capfd):
    remote.write("a.txt", "Forty letters of English, more or less.")
    assert run_here(remote.command("ingest", remote.docs, "--dry-run")[4:]) == 0
    assert "come on top: the embedding endpoint" in capfd.readouterr().out and not models.calls


def sample_of(refs):
    population = Population()
    for ref in refs:
        population.add(ref)
    candidates = population.candidates()
    assert sum(each.files for each in candidates) == pytest.approx(population.documents)
    return Sample(candidates, text_sizes([each.ref for each in candidates], Settings()))


def test_a_sample_finds_the_long_text_among_files_of_its_size(tmp_path):
    refs, lengths = [], {}
    for number in range(250):
        path, text = tmp_path / f"{number}.docx", prose(number, paragraphs=600 if number == 123 else 1)
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("word/document.xml", text)
            archive.writestr(
                "word/media/image1.png", random.Random(number).randbytes(20_000 * (number != 123))
            )
        lengths[str(path)] = len(text)
        refs.append(DocumentRef(str(number), str(path), size=path.stat().st_size))
    sample = sample_of(refs)
    for member in islice(sample.draw(), 50):
        member.measure = Measure(text_bytes=lengths[member.candidate.ref.source])
    assert sample.total(lambda each: each.text_bytes) == pytest.approx(sum(lengths.values()), rel=0.1)


def test_a_few_documents_stand_for_many():
    sample = sample_of(DocumentRef(str(n), f"gs://b/{n}.txt", size=100 + n % 9) for n in range(5000))
    next(sample.draw()).measure = Measure(chunks=1)
    assert sample.total(lambda each: each.chunks) == pytest.approx(5000, rel=0.01)


def test_the_size_of_a_text_goes_by_pages_and_a_damaged_file_has_none(tmp_path):
    for pages in (1, 10):
        with pypdfium2.PdfDocument.new() as document:
            for _ in range(pages):
                document.new_page(100, 100)
            document.save(tmp_path / f"{pages}.pdf")
    for suffix in ("pdf", "hwp", "xlsx"):
        (tmp_path / f"bad.{suffix}").write_bytes(b"Not what it claims.")
    names = ["1.pdf", "10.pdf", "bad.pdf", "bad.hwp", "bad.xlsx", "gone.docx"]
    one, ten, *rest = text_sizes([DocumentRef(name, str(tmp_path / name)) for name in names], Settings())
    assert ten == 10 * one > 0 and not any(rest)


@given(st.lists(st.tuples(st.sampled_from([".pdf", ".txt"]), st.integers(1, 10**7)), min_size=1, max_size=30))
def test_a_sample_of_everything_is_exact(files):
    sample = sample_of(
        DocumentRef(str(number), f"gs://b/{number}{suffix}", size=size, stamp=f"1:{suffix}")
        for number, (suffix, size) in enumerate(files)
    )
    for member in sample.draw():
        member.measure = Measure(tokens=member.candidate.ref.size % 97)
    assert sample.total(lambda each: each.tokens) == pytest.approx(sum(size % 97 for _, size in files))
    once = sample.total(lambda each: each.tokens, once=True)
    assert once == pytest.approx(sum(size % 97 for _, size in set(files)))
