import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

import pressmark
from pressmark.admin import encoding_model
from pressmark.dense import indexer, vector_store
from pressmark.dense.models import loading
from pressmark.dense.models.bi_encoder import BI_ENCODERS
from pressmark.dense.models.passage_encoder import normalize_vectors
from pressmark.util import model_registry
from tests.dense.records import PUBLIC, SECRET, TEST_ENCODER, THESIS, get_scored_page, search_ids
from tests.ingest.library import create_books, read_files


def list_vector_files(library, is_public=True):
    entries = vector_store.read_vector_manifest(library.path).parts
    return [library.path / "meaning" / part.name for part in entries if part.is_public == is_public]


def encode_text(text):
    encoder = BI_ENCODERS.load(TEST_ENCODER)
    return encoder.encode_passages(encoder.encoding, [text]).tobytes()


def contains_bytes(library, content):
    return any(content in item for item in read_files(library.path).values())


def test_only_what_changed_is_encoded(library, run_cli):
    assert run_cli("embed", library.path, "--json").json["encoded"] == 0
    library.import_content(
        [{"id": "mi", "title": "Sailing boats"}, PUBLIC[1] | {"call_number": "RM666"}, *create_books(2)],
        on_conflict="replace",
    )
    hits, _, _, unencoded = get_scored_page(library)
    assert unencoded == 4 and "mi" not in dict(hits)
    with library.open() as catalogue:
        assert search_ids(catalogue, "sailing")[0] == "mi"
        assert "not been encoded" in catalogue.explain("sailing", "mi", profile="meaning").sentence
        assert "4 records" in run_cli("search", library.path, "sailing", "--profile", "meaning").stderr
        assert not catalogue.is_stale()
        report = run_cli("embed", library.path, "--json").json
        assert catalogue.is_stale()
    assert [report[key] for key in ("records", "encoded", "unchanged", "passages")] == [14, 3, 11, 3]
    assert get_scored_page(library, "yachts")[0][0][0] == "mi" and get_scored_page(library)[3] == 0


def test_vectors_survive_rebuild_and_restore(library, tmp_path):
    before = get_scored_page(library), get_scored_page(library, view="staff")
    pressmark.rebuild(library.path)
    restored = library.create_sibling("restored")
    pressmark.restore(pressmark.backup(library.path, tmp_path / "backup.zip"), restored.path)
    assert (get_scored_page(restored), get_scored_page(restored, view="staff")) == before
    assert pressmark.embed(restored.path).encoded == 0


def test_interrupted_encoding_resumes_with_the_same_scores(library, monkeypatch):
    monkeypatch.setattr(indexer, "_MIN_BATCH_CHARACTERS", 20)
    monkeypatch.setattr(indexer, "_MAX_BATCH_CHARACTERS", 20)
    monkeypatch.setattr(indexer, "_MAX_FILES", 2)
    before = get_scored_page(library)
    pressmark.drop_vectors(library.path)

    def cancel(progress):
        if progress.records >= 6:
            raise pressmark.CancelledError

    with pytest.raises(pressmark.CancelledError):
        pressmark.embed(library.path, TEST_ENCODER, progress=cancel)
    # What a kill in the middle of a write leaves.
    (orphan := library.path / "meaning" / "vectors-0123456789abcdef.bin").write_bytes(b"half")
    assert pressmark.check(library.path) == [] and 0 < get_scored_page(library)[3] <= 6
    assert 0 < pressmark.embed(library.path).encoded < 12
    assert get_scored_page(library) == before and not orphan.exists()


def test_public_scores_are_independent_of_hidden_records(library):
    public_only = library.create_sibling("innocent")
    public_only.import_content(PUBLIC)
    pressmark.embed(public_only.path, TEST_ENCODER)
    for path in list_vector_files(library, is_public=False):
        path.rename(path.with_suffix(".away"))
    for query in ("heart attack", SECRET, "buried treasure"):
        assert get_scored_page(library, query) == get_scored_page(public_only, query)


def test_staff_view_searches_hidden_vectors(encoded):
    assert "secret" in dict(get_scored_page(encoded, view="staff")[0])
    assert get_scored_page(encoded, "buccaneers treasure", "staff")[0][0][0] == "essay"


def test_a_published_copy_has_no_vector_of_anything_hidden(library):
    copy, replica = library.create_sibling("copy"), library.create_sibling("desk")
    secret, hidden = encode_text(f"{SECRET}."), encode_text("Myocardial infarction.")
    pressmark.publish(library.path, copy.path)
    assert pressmark.refresh(copy.path, replica.path) and not pressmark.refresh(copy.path, replica.path)
    assert (
        contains_bytes(library, secret)
        and contains_bytes(replica, hidden)
        and get_scored_page(replica) == get_scored_page(library)
    )
    library.import_content([PUBLIC[0] | {"access": "staff"}])
    assert "mi" not in dict(get_scored_page(library)[0])
    pressmark.publish(library.path, copy.path)
    pressmark.refresh(copy.path, replica.path)
    assert not any(contains_bytes(item, vector) for item in (copy, replica) for vector in (secret, hidden))
    assert get_scored_page(replica) == get_scored_page(library)


@pytest.mark.parametrize("corruption", ["vector", "digests", "cut", "gone", "list"])
@pytest.mark.parametrize("repair", [pressmark.embed, pressmark.rebuild])
def test_corruption_is_reported_and_repaired(library, corruption, repair):
    before, path = (
        get_scored_page(library),
        library.path / "meaning" / "vectors.txt" if corruption == "list" else list_vector_files(library)[0],
    )
    content = bytearray(path.read_bytes())
    content[content.index(encode_text("Myocardial infarction.")) if corruption == "vector" else 30] ^= 1
    path.unlink() if corruption == "gone" else path.write_bytes(
        content[:-9] if corruption == "cut" else content
    )
    with pytest.raises(pressmark.DamagedCatalogueError, match="pressmark embed"):
        get_scored_page(library)
    assert path.name in pressmark.check(library.path)[0] and library.get_scores()
    # The manifest names the model, so without it embed would use the default one.
    model = TEST_ENCODER if corruption == "list" else None
    if repair is pressmark.embed:
        pressmark.embed(library.path, model)
    else:
        repair(library.path)
    assert pressmark.check(library.path) == []
    pressmark.embed(library.path, model)
    assert get_scored_page(library) == before


def test_no_network_without_consent_or_once_fetched(library, run_cli, monkeypatch):
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments, **_: attempts.append(arguments) or [])
    monkeypatch.setattr(socket.socket, "connect", lambda *arguments: attempts.append(arguments))
    BI_ENCODERS.clear_cache()
    before = get_scored_page(library)
    refused = run_cli("embed", library.path, "--model", "nobody/no-such-model")
    assert refused.status == 1 and "--download" in refused.stderr
    with library.open() as catalogue, pytest.raises(pressmark.ModelNeededError):
        search_ids(catalogue, "soil", meaning={"cross_encoder": 1, "cross_encoder_model": "nobody/nothing"})
    assert pressmark.embed(library.path, download=True).encoded == 0
    assert get_scored_page(library) == before and not attempts


def test_failed_download_is_reported_with_very_long_hub_timeouts(library):
    requests = []

    class EmptyHub(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

        def log_message(self, *_):
            requests.append(self.path)

        do_HEAD = do_GET

    command = [sys.executable, "-m", "pressmark", "embed", library.path, "--model", "no/model", "--download"]
    timeouts = dict.fromkeys(("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"), "1500000000")
    with HTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        threading.Thread(target=hub.serve_forever).start()
        environment = os.environ | timeouts | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        hub.shutdown()
    assert result.stderr.splitlines()[-1].startswith("pressmark: Cannot download the model no/model")
    assert "/no/model/resolve/main/config.json" in requests


def test_model_in_a_local_directory(library, tmp_path, monkeypatch):
    from sentence_transformers import SentenceTransformer

    before = get_scored_page(library)
    (tmp_path / "empty").mkdir()
    for directory, message in (("empty", "Cannot use the model"), ("missing", "no folder")):
        with pytest.raises(pressmark.InputError, match=message):
            pressmark.embed(library.path, tmp_path / directory)
    SentenceTransformer(TEST_ENCODER, local_files_only=True).save(
        str(tmp_path / "model"), create_model_card=False
    )
    assert pressmark.embed(library.path, tmp_path / "model").encoded == 0
    assert encoding_model(library.path) == str(tmp_path / "model") and get_scored_page(library) == before

    copy, replica = library.create_sibling("copy"), library.create_sibling("desk")
    pressmark.publish(library.path, copy.path)
    assert get_scored_page(copy) == before
    monkeypatch.setenv("PRESSMARK_HOME", str(tmp_path / "another computer"))
    pressmark.refresh(copy.path, replica.path)
    for operation in (get_scored_page, lambda target: pressmark.embed(target.path, download=True)):
        with pytest.raises(pressmark.ModelNeededError, match=r"in a folder, model\. Copy it"):
            operation(replica)
    assert pressmark.embed(replica.path, (tmp_path / "model").rename(tmp_path / "moved")).encoded == 0
    assert not pressmark.refresh(copy.path, replica.path) and get_scored_page(replica) == before
    assert not any(contains_bytes(item, tmp_path.name.encode()) for item in (copy, replica))


def test_unattended_update_encodes_new_records(library, tmp_path, monkeypatch):
    def update(*records):
        for record in records:
            (file := drop / f"{record['id']}.jsonl").write_text(json.dumps(record))
            os.utime(file, (0, 0))
        return pressmark.update_from_folder(library.path, drop)

    (drop := tmp_path / "drop").mkdir()
    assert update({"id": "boats", "title": "Sailing boats"}).state == "ok"
    assert get_scored_page(library, "yachts")[0][0][0] == "boats"
    with vector_store.lock_vector_writer(library.path):
        assert (
            update({"id": "bees", "title": "Beekeeping"}).state == "ok" and get_scored_page(library)[3] == 1
        )
    with monkeypatch.context() as patch:
        patch.setattr(model_registry, "has_model", lambda _: False)
        (cause,) = update().failures
        assert "could not be encoded" in cause and "not on this computer" in cause
    assert update().state == "ok" and get_scored_page(library)[3] == 0
    monkeypatch.setattr(model_registry, "has_model", lambda _: False)
    assert update().state == "ok"


def test_padded_batches_give_the_same_vectors(encoded, monkeypatch):
    encoder = BI_ENCODERS.load(TEST_ENCODER)
    texts = [THESIS[:400], *(record["title"] for record in PUBLIC), THESIS[-300:]]
    unbatched = normalize_vectors(
        np.concatenate([encoder.encode_passages(encoder.encoding, [text]) for text in texts])
    )
    monkeypatch.setattr(encoder, "device", "cuda")
    fractions = []
    batched = normalize_vectors(encoder.encode_passages(encoder.encoding, texts, fractions.append))
    assert (unbatched * batched).sum(axis=1).min() > 0.999 and len(fractions) == 2 and fractions[-1] == 1


def test_vector_lock_blocks_encoding_but_not_imports(library):
    with vector_store.lock_vector_writer(library.path):
        with pytest.raises(pressmark.CatalogueError, match="being encoded already"):
            pressmark.embed(library.path)
        assert library.import_content(create_books(1)).added == 1


def test_the_base_install_neither_imports_the_extra_nor_needs_it(tmp_path):
    script = """
import sys
sys.modules.update(dict.fromkeys("torch sentence_transformers transformers huggingface_hub".split()))
import pressmark
from pressmark.cli import main
library = str(pressmark.sample_catalogue())
assert "meaning" not in pressmark.profiles() and pressmark.pool(pressmark.open(library), "whale")
assert main(["profiles"]) == main(["check", library]) == main(["publish", library, sys.argv[1]]) == 0
assert main(["embed", library]) == main(["search", library, "whale", "--profile", "meaning"]) == 1
"""
    result = subprocess.run([sys.executable, "-c", script, tmp_path / "copy"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count('pip install ".[meaning]"') == 2


def test_bfloat16_weights_run_in_float32_on_a_cpu_without_bfloat16(encoded, monkeypatch, tmp_path):
    import torch

    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    model = loading.load_sentence_transformer("SentenceTransformer", TEST_ENCODER, local_files_only=True)
    model.bfloat16().save(str(tmp_path), create_model_card=False)
    model = loading.load_sentence_transformer("SentenceTransformer", str(tmp_path), local_files_only=True)
    assert model.dtype == torch.float32
