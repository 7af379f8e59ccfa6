"""Encoding, publishing and repairing learned term weights and token vectors."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

import pressmark
from pressmark.dense import indexer, vector_files, vector_store
from tests.dense import tiny_models
from tests.dense.records import PUBLIC, SECRET, TEST_ENCODER
from tests.ingest.library import read_files

KINDS = ("sparse", "late_interaction")
EMBED_UNTIL_SIXTH_FILE = """
import sys
import pressmark
from pressmark.dense import indexer, vector_files

def write_and_block(*arguments):
    entries.append(vector_files.write_vector_file(*arguments))
    if len(entries) == 6:
        print(entries[-1].name, flush=True)
        sys.stdin.read()
    return entries[-1]

entries, indexer.write_vector_file = [], write_and_block
indexer._MIN_BATCH_CHARACTERS = indexer._MAX_BATCH_CHARACTERS = 20
pressmark.embed(sys.argv[1], sparse=sys.argv[2], late_interaction=sys.argv[3])
"""
"""A program that prints the name of its sixth vector file, and blocks before it commits that file."""


def get_scores(library, query="heart attack", view="public", stages=KINDS):
    with library.open(view) as catalogue:
        page = catalogue.search(query, profile="meaning", meaning=dict.fromkeys(stages, 1))
        return {hit.record.id: hit.score for hit in page.hits}, page.unencoded


def read_rows(library, kind, view="staff"):
    parts = vector_store.open_vector_files(library.path, view, kind)[1]
    return {row for part in parts for row in part.read_vectors(np.arange(part.entry.rows))}


def test_the_command_line_adds_updates_and_removes_each_kind(library, fully_encoded, models, run_cli):
    options = (
        "--sparse",
        models.sparse,
        "--late-interaction",
        models.tokens,
        "--language-model",
        models.chat,
    )
    report = run_cli("embed", library.path, *options, "--json").json
    assert report["models"] == {
        "dense": TEST_ENCODER,
        "sparse": models.sparse,
        "late_interaction": models.tokens,
    }
    assert report["encoded"] == 12 and get_scores(library) == get_scores(fully_encoded)
    library.import_content(
        [{"id": "rolls", "title": "Baking rolls"}, {"id": "diet", **PUBLIC[5], "year": 2002}]
    )
    assert get_scores(library)[1] == 2
    report = run_cli("embed", library.path, "--sparse", "--json").json
    assert (report["encoded"], report["passages"], get_scores(library)[1]) == (1, 3, 0)
    assert run_cli("embed", library.path, "--remove", "--sparse").status == 0
    assert vector_store.list_stored_kinds(library.path) == ["dense", "late_interaction"]
    assert not list(library.path.glob("meaning/terms*"))


def test_encoding_resumes_with_every_kind_after_a_kill(library, fully_encoded, models, monkeypatch):
    command = [sys.executable, "-c", EMBED_UNTIL_SIXTH_FILE, library.path, models.sparse, models.tokens]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        uncommitted_path = library.path / "meaning" / process.stdout.readline().strip()
        process.kill()
    assert uncommitted_path.is_file() and pressmark.check(library.path) == []
    committed_count = len(read_rows(library, "sparse"))
    assert committed_count >= 5 and 0 < get_scores(library, stages=["sparse"])[1] <= 6

    for name, value in (("_MIN_BATCH_CHARACTERS", 20), ("_MAX_BATCH_CHARACTERS", 20), ("_MAX_FILES", 2)):
        monkeypatch.setattr(indexer, name, value)
    monkeypatch.setattr(vector_files, "_MAX_MERGED_SPARSE_BYTES", 20_000)
    passage_count = sum(len(read_rows(fully_encoded, kind)) for kind in KINDS)
    assert pressmark.embed(library.path).passages == passage_count - committed_count
    assert get_scores(library) == get_scores(fully_encoded) and not uncommitted_path.exists()


def test_late_interaction_encodes_a_record_that_it_lacks(full_library):
    full_library.import_content([{"id": "new", "title": "Heart attack in the elderly"}])

    def get_max_sim():
        with full_library.open() as catalogue:
            explanation = catalogue.explain(
                "heart attack", "new", profile="meaning", meaning={"late_interaction": 1}
            )
        return next(node.value for _, node in explanation.walk() if node.label.startswith("MaxSim"))

    before = get_max_sim()
    pressmark.embed(full_library.path)
    assert get_max_sim() == before


def test_public_scores_are_independent_of_hidden_records(full_library, models):
    public_only = full_library.create_sibling("public-only")
    public_only.import_content(PUBLIC[1:])
    pressmark.embed(public_only.path, TEST_ENCODER, sparse=models.sparse, late_interaction=models.tokens)
    full_library.import_content([PUBLIC[0] | {"access": "staff"}])
    for query in ("heart attack", SECRET, "pirates buried gold"):
        assert get_scores(full_library, query) == get_scores(public_only, query)
    assert "secret" in get_scores(full_library, SECRET, "staff")[0]


def test_a_published_copy_has_only_the_rows_of_public_text(full_library, models):
    public_only, copy, replica = map(full_library.create_sibling, ("public-only", "copy", "desk"))
    public_only.import_content(PUBLIC[1:])
    pressmark.embed(public_only.path, TEST_ENCODER, sparse=models.sparse, late_interaction=models.tokens)
    for changes in ({}, {"access": "staff"}):
        full_library.import_content([PUBLIC[0] | changes])
        pressmark.publish(full_library.path, copy.path)
        pressmark.refresh(copy.path, replica.path)
    content = b"".join(read_files(replica.path).values())
    for kind in KINDS:
        hidden_rows = read_rows(full_library, kind) - read_rows(public_only, kind)
        assert len(hidden_rows) == 3 and not any(row in content for row in hidden_rows)
        assert read_rows(replica, kind) == read_rows(public_only, kind)
    assert get_scores(replica) == get_scores(public_only) and models.sparse.encode() not in content


def test_every_kind_survives_rebuild_and_restore(full_library, tmp_path):
    before, restored = get_scores(full_library, view="staff"), full_library.create_sibling("restored")
    pressmark.rebuild(full_library.path)
    pressmark.restore(pressmark.backup(full_library.path, tmp_path / "backup.zip"), restored.path)
    assert get_scores(restored, view="staff") == before


@pytest.mark.parametrize("kind", KINDS)
def test_a_changed_row_is_reported_and_repaired(full_library, kind):
    before, rows = get_scores(full_library), read_rows(full_library, kind, "public")
    (part,) = vector_store.open_vector_files(full_library.path, "public", kind)[1]
    path, content = part.path, bytearray(part.path.read_bytes())
    del part
    for row in rows:
        content[content.index(row) + 4] ^= 1
    path.write_bytes(content)
    with (
        pytest.raises(pressmark.DamagedCatalogueError, match="pressmark embed"),
        full_library.open() as catalogue,
    ):
        catalogue.explain("heart attack", "diet", profile="meaning", meaning={kind: 1})
    assert path.name in pressmark.check(full_library.path)[0]
    pressmark.embed(full_library.path)
    assert pressmark.check(full_library.path) == [] and get_scores(full_library) == before


@pytest.mark.parametrize("option", ["--sparse", "--late-interaction"])
def test_a_missing_or_untrained_model_changes_nothing(library, run_cli, option):
    before = read_files(library.path)
    assert (
        f"{option} nobody/nothing --download"
        in run_cli("embed", library.path, option, "nobody/nothing").stderr
    )
    assert "not trained for this stage" in run_cli("embed", library.path, option, TEST_ENCODER).stderr
    assert read_files(library.path) == before


def test_another_sparse_model_encodes_only_its_own_kind_again(full_library, tmp_path):
    before = read_rows(full_library, "sparse")
    report = pressmark.embed(
        full_library.path, sparse=tiny_models.create_sparse_model(tmp_path / "other", seed=1)
    )
    assert report.passages == len(before) and before.isdisjoint(read_rows(full_library, "sparse"))


@pytest.mark.parametrize(("role", "config_name"), [("sparse", "modules.json"), ("chat", "config.json")])
def test_a_models_own_code_is_not_run(library, models, tmp_path, run_cli, role, config_name):
    directory = shutil.copytree(getattr(models, role), tmp_path / "model")
    (directory / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    config = json.loads((directory / config_name).read_text())
    if role == "sparse":
        config[-1]["type"] = "custom.Pooling"
    else:
        config |= {"model_type": "custom", "auto_map": {"AutoConfig": "custom.Config"}}
    (directory / config_name).write_text(json.dumps(config))
    result = run_cli("embed", library.path, "--sparse" if role == "sparse" else "--language-model", directory)
    assert "Cannot use the model" in result.stderr and not (tmp_path / "ran").exists()
