"""Which files of a folder are taken: exclusions, tool folders and formats."""

import csv
import unicodedata
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docbeam import UsageError
from docbeam.schemas.jobs import Source
from docbeam.transforms.sources.exclusions import excludes, relative_pattern
from docbeam.transforms.sources.listing import Listing
from docbeam.transforms.sources.records import DryRunRecords
from tests.project import files_holding

PAGE = "<h1>Tides</h1><p>Twice a day.</p>"


def passed_over(project):
    with (project.output / "PASSED_OVER.csv").open(encoding="utf-8-sig") as file:
        return {row["source"].rpartition("/docs/")[2]: row["reason"] for row in csv.DictReader(file)}


@pytest.mark.parametrize(
    ("pattern", "matched", "spared"),
    [
        ("*.xlsx", "a/b/PAY.XLSX", "a/pay.xlsx.txt"),
        ("drafts", "a/drafts/b/c.txt", "a/drafts-final/c.txt"),
        ("drafts/", "a/drafts/c.txt", "a/c.txt"),
        ("drafts/*", "drafts/b/c.txt", "a/drafts/c.txt"),
        ("drafts/**", "drafts/b/c.txt", "a/drafts/c.txt"),
        ("./a.txt", "a.txt", "b/a.txt"),
        ("/data/hr", "hr/a.txt", "old/hr/a.txt"),
        ("**/old/*.md", "a/b/old/c.md", "a/old/b/c.md"),
        ("[대외비]*", "a/[대외비] 계획.hwp", "a/공개 계획.hwp"),
        ("202[01]", "2021/a.txt", "2022/a.txt"),
        ("인사", unicodedata.normalize("NFD", "인사/평가.hwp"), "인사말.hwp"),
    ],
)
def test_patterns(pattern, matched, spared):
    remembered = relative_pattern(pattern, Source("folder", "/data"))
    assert excludes(remembered, matched) and not excludes(remembered, spared)


@given(st.lists(st.text("ab[]!-. 가", min_size=1).map("x{}x".format), min_size=1, max_size=4), st.data())
def test_a_folders_own_path_excludes_all_that_is_in_it(parts, data):
    folder = "/".join(parts[: data.draw(st.integers(1, len(parts)))])
    assert excludes(relative_pattern(folder, Source("folder", "/data")), "/".join(parts))


def test_exclusions_are_remembered_pruned_and_cleared(project):
    for name in ("a.txt", "b.txt", "hr/salaries.txt", "hr/deep/more.md"):
        project.write(name, f"About {name}.")
    project.ingest()
    (project.docs / "link.txt").symlink_to(project.docs / "hr/salaries.txt")

    planned = project.cli("ingest", project.docs, "--exclude=hr", "--prune", "--dry-run").stdout
    assert "2 remove" in planned
    assert project.ingest().excluded == {}

    report = project.ingest(exclude=["hr", "typo"])
    assert (report.documents.gone, report.excluded) == (2, {"hr": 3, "typo": 0})
    project.write("hr/new.txt", "New.")
    assert project.ingest(prune=True).documents.removed == 2
    assert passed_over(project)["hr/new.txt"] == "matches --exclude hr"
    for source in (project.folder, project.docs / "**/*.txt"):  # other ways to the same files
        project.ingest(source)
    assert sorted(project.served()) == ["a.txt", "b.txt"]

    project.json("index", "clean")
    assert files_holding(project.output, "salaries") == []
    project.ingest(project.docs / "hr/deep")
    assert "more.md" in project.served()
    project.ingest(exclude="*.md", clear_excludes=True, prune=True)
    assert sorted(project.served()) == ["a.txt", "b.txt", "new.txt", "salaries.txt"]


def test_exclusions_that_make_no_sense_are_refused(project):
    file = project.write("a.txt", "Text.")
    for sources, options in [
        ([project.docs], {"exclude": "../up"}),
        ([project.docs], {"exclude": ""}),
        ([file], {"exclude": "*.txt"}),
        ([], {"exclude": "x", "manifest": project.manifest()}),
        ([project.docs], {"settings": {"listing.formats": "pdf,csv"}}),
    ]:
        with pytest.raises(UsageError):
            project.ingest(*sources, **options)
    assert not project.output.exists()


def test_a_bucket_and_its_events_honour_exclusions(gcs):
    for name in ("docs/a.txt", "docs/hr/b.txt", "docs/node_modules/c.md"):
        gcs.write(name, "Text.")
    source = Source("folder", f"{gcs.url}/docs")
    listing, counts = Listing(records=DryRunRecords(None, [], {source.location: ["hr"]})), Counter()
    assert [ref.source for ref in listing.documents(source, counts)] == [f"{gcs.url}/docs/a.txt"]
    assert counts["passed_over:excluded"] == counts["passed_over:in tool folders"] == 1
    assert not listing.covers(Source("folder", gcs.url), f"{gcs.url}/docs/hr/new.txt")


def test_what_is_indexed_stays_fresh_where_new_files_are_not_taken(project):
    project.write("node_modules/left-pad/README.md", "Pads.")
    project.write("old.html", PAGE)
    project.ingest(settings={"listing.skip_folders": ""})

    project.write("node_modules/left-pad/README.md", "Pads on the left.")
    project.write("old.html", PAGE.replace("Twice", "Four times"))
    for name in ("node_modules/new.md", "$Recycle.Bin/x.txt", "new.html", "plan.doc", "a.txt"):
        project.write(name, PAGE if name.endswith("html") else "Text.")
    profile = project.folder / "listing.toml"
    profile.write_text('[listing]\nformats = ["txt", "md"]')
    said = project.cli("ingest", project.docs, "--prune", f"--profile={profile}").stdout
    assert "listing.formats=all" in said and "PASSED_OVER.csv" in said
    served = project.served()
    assert sorted(served) == ["README.md", "a.txt", "old.html"]
    assert served["README.md"] == "Pads on the left." and "Four times" in served["old.html"]
    reasons = passed_over(project)
    assert sorted(reasons) == ["$Recycle.Bin/x.txt", "new.html", "node_modules/new.md", "plan.doc"]
    assert "Save it as DOCX" in reasons["plan.doc"]

    profile.write_text('[listing]\nskip_folders = ["node_modules"]')  # which must not widen the formats
    (project.docs / "node_modules/left-pad/README.md").unlink()
    project.ingest(profile=profile, prune=True)
    assert sorted(project.served()) == ["a.txt", "old.html", "x.txt"]
