import json
import signal
import subprocess
import time
from contextlib import contextmanager

from docbeam.pipeline.runners.changes import Watcher
from docbeam.schemas.settings import Settings, WatchSettings
from docbeam.transforms.sources.listing import Listing
from tests.project import wait_for


@contextmanager
def watching(project, *arguments):
    command = project.command("ingest", project.docs, "--watch", "--set=watch.quiet_seconds=0.2", *arguments)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any(line.startswith("Watching") for line in process.stderr)
            yield
            process.send_signal(signal.SIGTERM)
            said = process.communicate(timeout=60)[1]
            assert process.returncode == 0, said
        finally:
            process.kill()


def test_files_come_change_and_go_and_the_watch_follows_a_rebuild(project):
    project.write("before.txt", "Was there.")
    with watching(project, "--prune", "--exclude=*.draft.txt"):
        wait_for(lambda: project.served() == {"before.txt": "Was there."})
        project.write("deep/secret.draft.txt", "Not yet.")
        project.write("deep/er/new.txt", "New.")
        project.write("before.txt", "Changed.")
        wait_for(lambda: project.served() == {"before.txt": "Changed.", "new.txt": "New."})
        assert project.ingest(rebuild=True).promoted
        (project.docs / "deep").rename(project.folder / "moved-out")
        wait_for(lambda: list(project.served()) == ["before.txt"])
        (project.docs / "before.txt").unlink()
        wait_for(lambda: project.served() == {})
    assert json.loads((project.output / "FINAL_REPORT.json").read_text())["documents"]["removed"] == 2
    project.assert_stores_match_catalog()


def test_a_prefix_is_watched_by_listing(project, gcs):
    project.docs = f"{gcs.url}/inbox/"
    with watching(project, "--prune", "--set=watch.poll_seconds=0.2"):
        gcs.write("inbox/a.txt", "One.")
        wait_for(lambda: project.served() == {"a.txt": "One."})
        gcs.write("inbox/a.txt", "Two.")
        wait_for(lambda: project.served() == {"a.txt": "Two."})
        gcs.delete("inbox/a.txt")
        wait_for(lambda: project.served() == {})


def test_a_file_is_held_back_while_it_is_open_or_growing(project):
    settings = Settings(watch=WatchSettings(quiet_seconds=0.3, poll_seconds=0.05))
    watcher = Watcher(
        Listing().sources([project.docs]), Listing(settings, str(project.output)), settings.watch
    )
    with (project.docs / "slow.txt").open("w") as file:
        file.write("The first half")
        file.flush()
        until = time.monotonic() + 1
        while time.monotonic() < until:
            assert watcher.next_changes().ready == []
        file.write(" and the second.")
    [ref] = wait_for(lambda: watcher.next_changes().ready)
    assert ref.size == len("The first half and the second.")
    assert watcher.next_changes().ready == []
    watcher.close()
