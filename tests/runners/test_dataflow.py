"""Dataflow itself cannot run here. Its jobs are built offline, and their DoFns run in a fresh environment."""

import base64
import json
import os
import subprocess
import sys
import threading
import zipfile
from functools import cached_property
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from apache_beam.transforms.environments import EmbeddedPythonEnvironment

from docbeam import DocbeamError
from docbeam.backends.profile import Choices
from docbeam.backends.secrets import load_secrets
from docbeam.pipeline import graph, launch
from docbeam.pipeline.run.request import Request
from docbeam.pipeline.runners import submit
from docbeam.pipeline.runners.wheel import pack
from tests.project import prose

SECRET = "projects/p/secrets/dsn/versions/latest"
DATAFLOW = [
    "--runner",
    "DataflowRunner",
    "--project",
    "my-project",
    "--region",
    "asia-northeast3",
    "--no_auth",
]
DATAFLOW += [
    "--temp_location",
    "gs://bucket/tmp",
    "--staging_location",
    "gs://bucket/staging",
    "--dry_run=true",
]
SHARED = ["-o", "gs://bucket/out", "--catalog", "postgresql", "--store", "opensearch"]
OFFLINE = """
import runpy, socket, sys

def refuse(*_):
    raise SystemExit("it tried to connect")

socket.socket.connect = socket.getaddrinfo = refuse
"""
COMMAND = "from docbeam.pipeline import cli; sys.exit(cli.main())"
SHOW_JOB = """
import json
from docbeam.pipeline.runners import submit

def launch(*arguments, real=submit._launch):
    job = real(*arguments).job
    built = job.proto_pipeline
    names = [each.unique_name for each in built.components.transforms.values()]
    described = job.json() + repr(job.options.get_all_options(drop_default=True))
    secret = b"hunter2" in built.SerializeToString() or "hunter2" in described
    print(json.dumps({"names": names, "bytes": built.ByteSize(), "secret": secret, "job": described}))

submit._launch = launch
"""
RUN_JOB = """
import sys
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.portability.api import beam_runner_api_pb2 as api
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

FnApiRunner().run_via_runner_api(api.Pipeline.FromString(sys.stdin.buffer.read()), PipelineOptions([]))
"""


@pytest.mark.parametrize(
    ("arguments", "source"),
    [([], "ListDocuments"), (["--subscription=projects/my-project/subscriptions/docs"], "ReadFromPubSub")],
)
def test_both_jobs_build_without_contacting_anything(packaged_python, tmp_path, arguments, source):
    done = subprocess.run(
        [
            packaged_python,
            "-c",
            OFFLINE + SHOW_JOB + COMMAND,
            "ingest",
            "gs://bucket/papers/",
            *arguments,
            *SHARED,
            *DATAFLOW,
        ],
        env=os.environ | {"DOCBEAM_DSN": "postgresql://u:hunter2@127.0.0.1:9/d"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    built = json.loads(done.stdout.splitlines()[0])
    assert {source, "IndexDocuments/ParseDocuments", "IndexDocuments/CommitDocuments"} <= set(built["names"])
    assert (built["secret"], built["bytes"] < 500_000, list(tmp_path.iterdir())) == (False, True, [])
    assert "no_use_multiple_sdk_containers" in built["job"] and "py3-none-any.whl" in built["job"]
    assert ("JOB_TYPE_STREAMING" in built["job"]) == bool(arguments)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["docs", *SHARED], "cannot see the local path docs"),
        (["gs://bucket/in/", *SHARED, "-o", "out"], "cannot see the local path out"),
        (["gs://bucket/in/", "-o", "gs://bucket/out", "--store", "opensearch"], "--catalog postgresql"),
        (["gs://bucket/in/", "-o", "gs://bucket/out", "--catalog", "postgresql"], "--store pgvector"),
        (["gs://bucket/in/", *SHARED, "--store", "qdrant"], "DOCBEAM_QDRANT_URL"),
        (["gs://bucket/in/", *SHARED, "--watch"], "--subscription"),
    ],
)
def test_what_cannot_work_on_a_cluster_is_refused_with_the_mend(project, arguments, said):
    command = [sys.executable, "-c", OFFLINE + COMMAND, "ingest", *arguments, *DATAFLOW]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr


def test_a_rehearsal_never_lets_beam_create_a_bucket(packaged_python, tmp_path):
    command = [packaged_python, "-c", OFFLINE + COMMAND, "ingest", "gs://bucket/in/", *SHARED, *DATAFLOW]
    done = subprocess.run(
        [*command, "--temp_location=gs://b/tmp"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, "--temp_location" in done.stderr) == (2, True), done.stderr


def test_the_shipped_wheel_has_the_code_and_its_extras(tmp_path):
    with zipfile.ZipFile(pack(tmp_path, {"gcp"})) as wheel:
        names = wheel.namelist()
        metadata = wheel.read(next(name for name in names if name.endswith("METADATA"))).decode()
    assert {"docbeam/transforms/stages.py", "docbeam/backends/catalog/migrations/env.py"} <= set(names)
    assert "apache-beam[gcp]" in metadata and "onnxruntime" in metadata
    assert "extra ==" not in metadata and "qdrant" not in metadata


@pytest.fixture
def secret_manager(monkeypatch):
    """Its REST call `access`, which is busy the first time."""
    values, calls = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            calls.append(self.path)
            value = values.get(self.path.removeprefix("/v1/").removesuffix(":access"))
            self.send_response(503 if len(calls) == 1 else 200 if value else 403)
            self.end_headers()
            self.wfile.write(
                json.dumps({"payload": {"data": base64.b64encode(f"{value}\n".encode()).decode()}}).encode()
            )

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        monkeypatch.setenv("DOCBEAM_SECRET_MANAGER_URL", f"http://127.0.0.1:{server.server_port}")
        yield values
        server.shutdown()


def test_a_secret_that_is_denied_says_which_role_it_needs(secret_manager):
    with pytest.raises(DocbeamError, match=r"403 for projects/p/.*secretAccessor"):
        load_secrets([f"DOCBEAM_DSN={SECRET}"])


class SerialisedJob:
    """Stands where the service would: it takes the job as bytes, and runs it with only the package."""

    def __init__(self, python, folder):
        self.python, self.folder = python, folder

    def take(self, run, request, options):
        pipeline = graph.job_pipeline(run, request, "FnApiRunner", options)
        self.job = pipeline.to_runner_api(default_environment=EmbeddedPythonEnvironment()).SerializeToString()
        return self

    @cached_property
    def state(self):
        environment = {name: value for name, value in os.environ.items() if name != "DOCBEAM_DSN"}
        subprocess.run(
            [self.python, "-P", "-c", RUN_JOB], input=self.job, env=environment, cwd=self.folder, check=True
        )
        return "DONE"


def test_serialised_jobs_run_with_only_the_package_waited_for_or_detached(
    project, gcs, postgres, secret_manager, packaged_python, monkeypatch
):
    secret_manager[SECRET] = postgres.dsn
    project.output = f"{gcs.url}/out"
    project.settings |= {
        "catalog": "postgresql",
        "stores": "pgvector",
        "cluster.secrets": f"DOCBEAM_DSN={SECRET}",
    }
    texts = {f"{number}.txt": prose(number) for number in range(4)}
    for name, text in [*texts.items(), ("bad.txt", b"\xff"), ("photo.png", "x")]:
        gcs.write(f"in/{name}", text)

    def start(**flags):
        service = SerialisedJob(packaged_python, project.folder)
        monkeypatch.setattr(submit, "_launch", service.take)
        choices = Choices(overrides=project.settings)
        call = launch.Call(
            [f"{gcs.url}/in"], [], project.output, choices, Request(**flags), ["--runner=FlinkRunner"]
        )
        return service, launch.launch(call)

    _, report = start()
    assert (report.documents.indexed, report.documents.failed, report.passed_over) == (4, 1, {".png": 1})
    assert (project.served(), report.embedded) == (texts, report.chunks)

    gcs.delete("in/0.txt")
    service, submitted = start(detach=True, rebuild=True, prune=True)
    assert "has not ended" in project.cli("finish").stderr
    assert service.state == "DONE"
    [following] = project.json("status")["runs"]
    assert (following["run_id"], following["job_done"]) == (submitted.run_id, True)
    assert following["documents"] == {"indexed": 3, "failed": 1}
    finished = project.json("finish")
    assert (finished["promoted"], finished["documents"]["removed"], finished["embedded"]) == (True, 1, 0)
    assert (sorted(project.served()), json.loads(gcs.read("out/FINAL_REPORT.json"))) == (
        list(texts)[1:],
        finished,
    )
    assert project.json("status")["runs"] == []


def test_the_template_passes_its_image_and_only_options_that_ingest_knows(packaged_python, tmp_path):
    deploy = Path(__file__).parents[2] / "deploy"
    examples = {
        "source": "gs://bucket/in/",
        "manifest": "gs://bucket/m.csv",
        "output": "gs://bucket/out",
        "store": "opensearch",
    }
    examples |= {
        "secrets": f"DOCBEAM_DSN={SECRET},DOCBEAM_OPENSEARCH_URL={SECRET}",
        "settings": "chunk.size=800;index=a",
    }
    examples |= {"prune": "true", "rebuild": "false", "subscription": ""}
    parameters = json.loads((deploy / "metadata.json").read_text())["parameters"]
    assert {each["name"] for each in parameters} == set(examples)
    given = [f"--{name}={value}" for name, value in examples.items()]
    launcher = f"{OFFLINE}{SHOW_JOB}runpy.run_path({str(deploy / 'launcher.py')!r})"
    command, environment = (
        [packaged_python, "-c", launcher, *given, *DATAFLOW],
        os.environ | {"DOCBEAM_IMAGE": "own/image:1"},
    )
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "own/image:1" in done.stdout and "py3-none-any.whl" not in done.stdout
