import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

import docbeam
from tests.parse.pdf_builder import BOLD, Pdf
from tests.project import Project

GARDEN = """---
title: Garden notes
author: Émile Roux
---

## Soil

Compost feeds the worms in spring.

### Drainage

Gravel under the beds carries rainwater away.

## Harvest

Pumpkins ripen in October.

| crop | kilograms |
|---|---|
| pumpkin | 41 |
| radish | 7 |
"""
LIBRARY = """---
title: 도서관 안내
author: 김하늘
---

## 대출

도서는 한 번에 다섯 권까지 빌릴 수 있습니다.

## 주차

자동차는 지하 주차장에 세웁니다.
"""


def write_paper(path):
    pdf = Pdf(path)
    pdf.centred(80, "Tides of the Northern Harbour", BOLD, 18)
    pdf.text(72, 130, "1. Introduction", BOLD, 13)
    pdf.paragraph(pdf.paragraph(152), "Dredging deepens the channel for ferries. " * 6)
    pdf.text(72, 300, "2. Measurements", BOLD, 13)
    pdf.paragraph(322, "A brass gauge on the pier gives the water level at noon. " * 5)
    pdf.new_page()
    pdf.paragraph(90, "The lighthouse keeper wrote down each spring tide with a pencil. " * 4)
    pdf.image(150, 150, 300, 140)
    pdf.text(150, 310, "Figure 1: The lighthouse at high water.")
    pdf.text(150, 360, "Table 1: Highest tides by month.")
    pdf.grid([150, 300, 450], 370, [["Month", "Metres"], ["March", "5.8"], ["September", "6.1"]])
    return pdf.save()


@pytest.fixture(scope="session")
def shelf(tmp_path_factory, tiny_model):
    """A small index that tests only read."""
    project = Project(tmp_path_factory.mktemp("shelf"), tiny_model)
    project.write("garden-2019.md", GARDEN)
    project.write("안내/도서관-2023.md", LIBRARY)
    project.write("markup.txt", "😀 Quokka <img src=x onerror=alert(1)> stays <b>text</b>.")
    write_paper(project.docs / "tides.pdf")
    assert project.ingest().documents.indexed == 4
    return project


@pytest.fixture(scope="session")
def index(shelf):
    with docbeam.open_index(shelf.output) as opened:
        yield opened


@pytest.fixture
def chat_settings(models):
    return {"chat.model": "stand-in", "chat.url": models.url, "chat.attempts": 2}


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not path:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
