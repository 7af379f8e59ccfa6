"""Encoding a catalogue, and dense retrieval in the window."""

import threading

import pytest

import pressmark
from pressmark.dense.models.bi_encoder import BI_ENCODERS
from pressmark.util import has_model
from pressmark.util import model_registry as extra
from tests.dense import tiny_models
from tests.dense.records import RECORDS, TEST_ENCODER
from tests.ingest.library import Library


@pytest.fixture
def medical_catalogue(tmp_path):
    """Return the directory of a small medical catalogue."""
    medical_catalogue = Library(tmp_path / "medicine")
    medical_catalogue.import_content(RECORDS)
    return medical_catalogue.path


@pytest.mark.skipif(not pressmark.meaning_is_installed(), reason="the meaning extra is not installed")
def test_lexical_results_precede_dense_results_after_encoding(launch, medical_catalogue, monkeypatch, qtbot):
    # The model's progress bars, though hidden, would start a thread that outlives the window.
    monkeypatch.setattr("tqdm.tqdm.monitor_interval", 0)
    monkeypatch.setattr("pressmark_desktop.models.encoder_models.ENCODER", TEST_ENCODER)
    driver = launch(medical_catalogue)
    driver.controllers.search.navigate(driver.controllers.search.state.with_profile("meaning"))
    driver.search("heart attack")
    assert "11 records" in driver.window.unencoded_banner.label.text()
    driver.click_button("Encode…", driver.window.unencoded_banner)
    driver.click_button("Encode" if has_model(TEST_ENCODER) else "Download and encode")
    qtbot.waitUntil(driver.window.unencoded_banner.isHidden, timeout=120_000)
    driver.search("bread")

    released, load = threading.Event(), BI_ENCODERS.load
    monkeypatch.setattr(BI_ENCODERS, "load", lambda name: released.wait(60) and load(name))
    driver.controllers.search.search_text("coronary")
    qtbot.waitUntil(lambda: driver.get_result_ids() == ["aspirin"], timeout=30_000)
    assert driver.controllers.search.result.is_provisional
    released.set()
    driver.wait_until_idle()
    rows = {row.hit.record.id: row for row in driver.controllers.search.result.rows}
    assert rows["mi"].context.text == "Found by meaning alone" and "secret" not in rows
    driver.click_result(driver.get_result_ids().index("mi"))
    assert "found by meaning alone" in driver.window.details.explanation.sentence.text()

    driver.click_menu("Search", "Stages of search by meaning…")
    driver.select_option(driver.get_dialog().fusion, "Their places (RRF)")
    driver.click_button("Save")
    assert (
        driver.controllers.search.profile.meaning.fusion == "rrf"
        and driver.controllers.search.result.page.hits[0].score < 1
    )


@pytest.mark.skipif(not pressmark.meaning_is_installed(), reason="the meaning extra is not installed")
def test_stages_use_models_from_directories(launch, medical_catalogue, monkeypatch, tmp_path):
    def select_directory(chooser, directory):
        driver.select_option(chooser.combo_box, "From a folder")
        chooser.directory.line_edit.setText(directory)

    monkeypatch.setattr("tqdm.tqdm.monitor_interval", 0)
    pressmark.embed(medical_catalogue, TEST_ENCODER, download=True)
    driver = launch(medical_catalogue)
    driver.click_menu("Search", "Encode for search by meaning…")
    select_directory(driver.get_dialog().sparse, tiny_models.create_sparse_model(tmp_path / "sparse"))
    driver.click_button("Encode")
    driver.click_menu("Search", "Stages of search by meaning…")
    dialog = driver.get_dialog()
    select_directory(dialog.models["language_model"], tiny_models.create_encoder_decoder(tmp_path / "t5"))
    dialog.weights["sparse"].setValue(1)
    dialog.weights["hyde"].setValue(1)
    driver.click_button("Save")
    driver.search("heart attack")
    driver.click_result(driver.get_result_ids().index("diet"))
    sentence = driver.window.details.explanation.sentence.text()
    assert "by learned terms" in sentence and "machine-generated text" in sentence


def test_without_the_extra_the_window_says_how_to_add_it(launch, medical_catalogue, monkeypatch):
    monkeypatch.setattr(extra, "meaning_is_installed", lambda: False)
    driver = launch(medical_catalogue)
    driver.click_menu("Search", "Encode for search by meaning…")
    assert "run.py install meaning" in driver.get_dialog().text()
