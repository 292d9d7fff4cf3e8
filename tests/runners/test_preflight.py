"""What workers will need is checked before a job is submitted."""

from importlib.metadata import version

import pytest
import requests

from docbeam import UsageError
from docbeam.backends.profile import Choices
from docbeam.pipeline.runners import images, preflight
from docbeam.transforms.plugins import chosen_plugins
from tests.stores.stand_ins import StandIn

SECRETS = {"cluster.secrets": "DOCBEAM_DSN=projects/p/secrets/s/versions/1"}
IMAGE = ["--sdk_container_image=x"]


def problems(settings, *beam_arguments):
    choices = Choices(None, SECRETS | settings)
    return " ".join(preflight.dataflow_problems(choices.over({}), chosen_plugins(choices), beam_arguments))


def test_keys_ocr_and_model_folders(tiny_model):
    assert problems({}) == ""
    assert "OPENAI_API_KEY=projects/" in problems({"embed.model": "text-embedding-3-small"})
    assert "UPSTAGE_API_KEY" in problems({"parse.pdf_parser": "upstage"}, *IMAGE)
    assert problems({"enrich.model": "own", "enrich.url": "http://10.0.0.2/v1"}) == ""
    for settings, said in (
        ({"parse.ocr": True}, "Tesseract"),
        ({"embed.model": str(tiny_model)}, "local folder"),
    ):
        assert said in problems(settings) and problems(settings, *IMAGE) == ""


def test_a_plugin_travels_but_the_packages_that_it_imports_do_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plain.py").write_text("import numpy, re\nmask = str.upper")
    (tmp_path / "needy.py").write_text("import duckdb\nmask = str.upper")
    assert problems({"plugins.rewrite": "plain:mask"}) == ""
    assert "needs duckdb" in problems({"plugins.rewrite": "needy:mask"})
    assert problems({"plugins.rewrite": "needy:mask"}, "--requirements_file=r.txt") == ""


def test_a_function_that_cannot_be_pickled_is_refused(tmp_path):
    with (tmp_path / "log").open("w") as log, pytest.raises(UsageError, match="module:function"):
        preflight.require_picklable(chosen_plugins(Choices(None, {"plugins.rewrite": lambda text: log.name})))


def test_an_image_named_for_other_versions_is_refused():
    beam = version("apache-beam")
    images.require_same_versions(f"apache/beam_python3.11_sdk:{beam}", ask_registry=False)
    for image in (f"apache/beam_python3.12_sdk:{beam}", "registry.example/docbeam:py3.11-beam2.60.0"):
        with pytest.raises(UsageError, match=f"--build-arg BEAM={beam}"):
            images.require_same_versions(image, ask_registry=False)


def test_an_images_versions_are_read_from_its_labels():
    documents = {
        "/v2/p/docbeam/manifests/latest": {
            "manifests": [
                {"digest": "sha256:0", "platform": {"os": "unknown"}},
                {"digest": "sha256:1", "platform": {"os": "linux"}},
            ]
        },
        "/v2/p/docbeam/manifests/sha256:1": {"config": {"digest": "sha256:2"}},
        "/v2/p/docbeam/blobs/sha256:2": {
            "config": {"Labels": {"docbeam.python": "3.12", "docbeam.beam": "2.80.0"}}
        },
    }
    registry = StandIn(
        lambda request: (200, documents[request.path]) if request.path in documents else (404, {})
    )
    try:
        found = [
            images.read_labels(requests.Session(), f"{registry.url}/v2/p/docbeam", tag)
            for tag in ("latest", "absent")
        ]
    finally:
        registry.stop()
    assert found == [("3.12", "2.80.0"), None]
