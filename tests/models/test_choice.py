"""Which model an index uses, and where its files come from."""

import shutil

import pytest

import docbeam
from docbeam.backends.models import checkpoint
from docbeam.backends.models.encoder import Encoder
from docbeam.backends.models.prepared import prepare
from docbeam.backends.profile import Choices
from docbeam.schemas.settings import Settings

OWN_SERVER = {"url": "http://gpu-box/v1", "key_variable": "BOX_KEY"}
EMBED = OWN_SERVER | {"model": "text-embedding-3-small", "precision": "fp32", "query_prefix": "q: "}
EMBED |= {"document_prefix": "d: ", "dimensions": 64, "input_bytes": 500}


def test_a_profile_that_only_tunes_the_model_keeps_it(project, tiny_model):
    project.write("a.txt", "Walrus facts.")
    project.ingest(settings={"embed.query_prefix": "q: "})
    profile = project.folder / "tuning.toml"
    profile.write_text("[embed]\nbatch_size = 8\n")
    assert docbeam.search("walrus", output=project.output, profile=profile).hits
    assert docbeam.ingest(project.docs, output=project.output, profile=profile).documents.unchanged == 1
    assert docbeam.ingest(output=project.output, profile=profile, rebuild=True).embedded == 0
    assert project.json("status")["index"]["model"] == str(tiny_model)


def test_models_and_servers_change_only_when_they_are_named(tmp_path):
    stored = {"embed": EMBED | {"attempts": 9}, "enrich": OWN_SERVER | {"model": "a"}, "upstage": OWN_SERVER}
    profile = tmp_path / "profile.toml"
    profile.write_text("[embed]\nbatch_size = 8\n[enrich]\nmodel = 'b'\n[upstage]\n")
    settings = Choices(profile).over(stored)
    assert {key: getattr(settings.embed, key) for key in EMBED} == EMBED
    assert (settings.embed.attempts, settings.enrich.model) == (3, "b")
    assert settings.enrich.url == settings.upstage.url == OWN_SERVER["url"]
    reset = Choices(None, {f"embed.{key}": "default" for key in EMBED}).over({"embed": EMBED})
    assert reset.embed == Settings().embed


@pytest.mark.parametrize("has_revisions", [True, False])
def test_default_models_are_fetched_at_a_pinned_revision(monkeypatch, tiny_model, caplog, has_revisions):
    asked = []

    def download(model, revision=None, **_):
        asked.append(revision)
        if revision and not has_revisions:
            raise OSError
        return tiny_model

    monkeypatch.setattr(checkpoint, "snapshot_download", download)
    defaults = Settings()
    for model in (defaults.embed.model, defaults.search.rerank_model, defaults.knowledge.model):
        asked.clear()
        checkpoint.Checkpoint(model)
        assert len(asked[0]) == 40 and asked[1:] == ([] if has_revisions else [None])
    assert ("its latest is used" in caplog.text) != has_revisions


@pytest.mark.parametrize("precision", ["int8", "fp32"])
def test_a_cache_that_lacks_a_file_is_prepared_again(tiny_model, tmp_path, precision):
    model = str(shutil.copytree(tiny_model, tmp_path / "model"))
    folder, card = prepare(model, precision)
    for file in list(folder.iterdir()):
        file.unlink()
        assert prepare(model, precision) == (folder, card) and file.exists()
    (folder / "encoder.onnx").write_bytes(b"damaged")
    with pytest.raises(docbeam.DocbeamError, match="Delete that folder"):
        Encoder(folder)
