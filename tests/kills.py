"""Stops ingests at random moments and resumes them, while a reader searches throughout."""

import random
import signal
import subprocess
import threading
import time

from docbeam.backends.catalog import surveys
from docbeam.retrieval.search.searcher import Searcher
from tests.project import prose

DOCUMENTS = 24


def version(number, edition):
    """Editions differ in length, and every paragraph says whose it is."""
    paragraphs = prose(f"{number} {edition}", paragraphs=4 + (number + 5 * edition) % 9).split("\n\n")
    return "\n\n".join(f"marker{number}x edition{edition}x {each}" for each in paragraphs)


class Reader(threading.Thread):
    """A search for a document's marker must give all of one edition, and nothing of another."""

    def __init__(self, project):
        super().__init__()
        self.project, self.stop, self.searches, self.faults = project, threading.Event(), 0, []

    def run(self):
        dice = random.Random(0)
        with self.project.open() as workspace:
            searcher = Searcher(workspace)
            while not self.stop.wait(0.05):
                number = dice.randrange(DOCUMENTS)
                try:
                    self.check(number, searcher.search(f"marker{number}x", k=40).hits)
                except Exception as fault:
                    self.faults.append(fault)
                self.searches += 1

    @staticmethod
    def check(number, hits):
        own = [hit for hit in hits if hit.source.endswith(f"/{number}.txt")]
        words = {word for hit in own for word in hit.section_content.split()}
        [edition] = [int(word[7:-1]) for word in words if word.startswith("edition")]
        assert len({hit.token for hit in own}) == 1
        text = version(number, edition)
        assert all(text[hit.start : hit.end] in hit.section_content for hit in own)
        assert all(any(each in hit.section_content for hit in own) for each in text.split("\n\n"))


def kill_and_resume(project, clean, rounds, seed):
    """`clean` is a project on the same documents that is never killed. Gives the kills and the searches."""
    dice, kills = random.Random(seed), 0

    def write_edition(edition):
        for number in range(DOCUMENTS):
            project.write(f"{number}.txt", version(number, edition))

    write_edition(0)
    project.ingest()
    reader = Reader(project)
    reader.start()
    try:
        edition, working = 0, 1.0
        while kills < rounds:
            edition += 1
            write_edition(edition)
            stop = signal.SIGINT if edition % 4 == 0 else signal.SIGKILL
            if _stop_at_random(project, dice, working, stop):
                kills += 1
                working *= 1.1
            else:
                working *= 0.6  # it was done before the signal came
            assert project.ingest().exit_status == 0
            clean.ingest(project.docs)
            assert project.stored() == clean.stored()
            assert len(list(project.output.glob("chunks/documents/*/*"))) == DOCUMENTS
            assert [path.suffixes[0] for path in project.output.glob("documents/*/*")] == [
                ".done"
            ] * DOCUMENTS
            project.assert_stores_match_catalog()
    finally:
        reader.stop.set()
        reader.join()
    assert reader.faults == []
    return kills, reader.searches


def _stop_at_random(project, dice, working, stop):
    """Most of a short run is start-up, so the clock starts at its first claim four times in five."""
    command = project.command("ingest", project.docs, "--set=jobs.wave_documents=5")
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process,
        project.open() as workspace,
    ):
        if stop == signal.SIGINT or dice.random() < 0.8:
            while process.poll() is None and "running" not in surveys.states(
                workspace.catalog, workspace.serving().id
            ):
                time.sleep(0.01)
        time.sleep(dice.uniform(0, working))
        process.send_signal(stop)
        said = process.communicate()[1]
    assert "Traceback" not in said or process.returncode <= 0, said
    return process.returncode != 0
