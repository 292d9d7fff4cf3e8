"""An encoding that the user has named holds for that file from then on."""

from tests.retrieval.served import serving

MEMO, OTHER = "오래된 메모입니다.", "새로 쓴 글입니다."


def test_it_is_remembered_with_the_document(project):
    path = project.write("memo.txt", MEMO.encode("cp949"))
    project.write("other.txt", OTHER)
    [failure] = project.ingest().failures
    project.ingest(only=failure.document_id, settings={"parse.encoding": "cp949"})
    assert project.ingest().documents.unchanged == 2
    assert project.ingest(rebuild=True, force="parse").promoted
    path.write_bytes("고친 메모".encode("cp949"))
    assert project.ingest().failures == []
    assert project.served() == {"memo.txt": "고친 메모", "other.txt": OTHER}


def test_it_is_forgotten_once_the_file_is_saved_as_utf8(project):
    path = project.write("menu.txt", "Café crème".encode("latin-1"))
    project.ingest(settings={"parse.encoding": "latin-1"})
    path.write_text("Café brûlé")
    project.ingest()
    assert (project.served(), project.ingest().documents.unchanged) == ({"menu.txt": "Café brûlé"}, 1)


def test_a_glob_in_the_profile_names_one(project):
    project.write("old/2003/memo.txt", MEMO.encode("cp949"))
    project.write("other.txt", OTHER)
    (project.folder / "profile.toml").write_text('[parse.encodings]\n"old/**/*.txt" = "cp949"\n')
    project.ingest(profile=project.folder / "profile.toml")
    project.write("old/later.txt", MEMO.encode("cp949"))
    project.ingest()
    assert project.served() == {"memo.txt": MEMO, "later.txt": MEMO, "other.txt": OTHER}


def test_a_charset_names_one(project):
    project.write("memo.txt", "똠방각하 메모".encode("cp949"))
    project.write("odd.txt", "Text.")
    rows = [
        {"source": "docs/memo.txt", "content_type": "text/plain; charset=EUC-KR"},
        {"source": "docs/odd.txt", "content_type": "text/plain; charset=klingon"},
    ]
    [failure] = project.ingest(manifest=project.manifest(*rows)).failures
    assert (failure.code, "klingon" in failure.message) == ("TEXT_DECODE_FAILED", True)
    assert project.ingest(project.docs / "memo.txt").failures == []
    with serving(project) as client:
        assert client.upload("up.txt", MEMO.encode("cp949"), "text/plain; charset=cp949")["state"] == "done"
    assert project.served() == {"memo.txt": "똠방각하 메모", "up.txt": MEMO}
