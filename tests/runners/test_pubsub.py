"""Cloud Storage notifications through the real ReadFromPubSub."""

import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from docbeam.schemas.errors import Unavailable
from docbeam.transforms import chain
from tests.memory_store import MemoryStore
from tests.project import wait_for
from tests.steps import prepare, start_worker


def test_repeated_and_disordered_notifications_end_in_the_right_state(project, gcs, packaged_python):
    project.ingest(gcs.write("in/gone.txt", "Soon gone."), gcs.write("in/a.txt", "First."))
    stand_in = [packaged_python, Path(__file__).with_name("pubsub_stand_in.py")]
    command = project.command(
        "ingest", f"{gcs.url}/in/", "--prune", "--subscription=projects/my-project/subscriptions/docs"
    )
    with subprocess.Popen(stand_in, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as pubsub:

        def publish(data="", **attributes):
            print(json.dumps({"data": data, "attributes": attributes}), file=pubsub.stdin, flush=True)

        def notify(name, event):
            publish("{}", bucketId=gcs.name, objectId=name, eventType=f"OBJECT_{event}")

        environment = os.environ | {"PUBSUB_EMULATOR_HOST": f"127.0.0.1:{int(pubsub.stdout.readline())}"}
        with subprocess.Popen(
            [packaged_python, *command[1:]], env=environment, stderr=subprocess.PIPE, text=True
        ) as stream:
            try:
                gcs.write("in/a.txt", "Overwritten.")
                gcs.write("in/photo.png", "not a document")
                gcs.write("elsewhere/b.txt", "Outside the prefix.")
                gcs.delete("in/gone.txt")
                for name, event in [
                    ("in/a.txt", "FINALIZE"),
                    ("in/a.txt", "DELETE"),
                    ("in/a.txt", "FINALIZE"),
                    ("in/gone.txt", "DELETE"),
                    ("in/gone.txt", "FINALIZE"),
                    ("in/photo.png", "FINALIZE"),
                    ("elsewhere/b.txt", "FINALIZE"),
                ]:
                    notify(name, event)
                publish("nonsense")
                publish(gcs.write("in/plain.txt", "By reference."))
                wanted = {"a.txt": "Overwritten.", "plain.txt": "By reference."}
                wait_for(lambda: stream.poll() is not None or project.served() == wanted)
                stream.terminate()  # as Ctrl-C, which a background job would ignore
                said = stream.communicate(timeout=60)[1]
            finally:
                stream.kill()
                pubsub.kill()
    assert (stream.returncode, project.served()) == (3, wanted), said
    assert [each["code"] for each in project.json("status")["failures"]] == ["INVALID_MESSAGE"]
    project.assert_stores_match_catalog()


def test_without_prune_a_deletion_is_ignored(project, gcs):
    project.ingest()
    deleted = SimpleNamespace(data=b"", attributes={"bucketId": gcs.name, "objectId": "gone.txt"})
    with project.open() as workspace:
        assert chain.read_events([], False, start_worker(workspace), [deleted]) == []


def test_on_a_stream_an_outage_is_left_to_the_runner_to_retry(project, monkeypatch):
    store = MemoryStore().install(monkeypatch)
    project.ingest(settings={"stores": "pgvector"})
    with project.open() as workspace:
        worker = start_worker(workspace, "stream")
        chunk_set = prepare(worker, project.write("a.txt", "Text."))
        with monkeypatch.context() as patch, pytest.raises(Unavailable):
            patch.setattr("docbeam.backends.retry.retry_during_outage", lambda action, _: action())
            patch.setattr(store, "down", True)
            worker.committer.commit([chunk_set])
        assert worker.committer.commit([chunk_set])[0].status == "indexed"
