"""Ask in the window, with the default models."""

import pytest

import pressmark
from tests.answering.records import LIGHTHOUSE_SENTENCE, RECORDS
from tests.desktop.accessibility import find_unnamed_widgets
from tests.desktop.conftest import launch

__all__ = ["launch"]

pytestmark = pytest.mark.skipif(
    not pressmark.meaning_is_installed(), reason="the meaning extra is not installed"
)


def test_a_quotation_opens_in_its_record_and_a_switch_of_view_closes_the_dialog(launch, catalogue_of):
    pressmark.load_answer_models(download=True)
    driver = launch(catalogue_of(RECORDS).path)
    driver.search("beekeeping")
    driver.click_menu("Search", "Ask a question…")
    dialog = driver.get_dialog()
    assert find_unnamed_widgets(dialog) == []
    driver.type_text(dialog.question_edit, "Who discovered penicillin?")
    driver.click_button("Ask")
    assert dialog.answer_view.toPlainText() == "The catalogue's summaries and full text do not tell."
    driver.type_text(dialog.question_edit, "When was the lighthouse at Karrow Point built?")
    driver.press_keys("Return", dialog.question_edit)
    assert dialog.answer_view.toPlainText().startswith(f"1871\n“{LIGHTHOUSE_SENTENCE}”")
    driver.click_text(dialog.answer_view, "Page 2")
    assert f"Page 2\n{RECORDS[0]['fulltext'][1]}" in driver.get_record_text()
    driver.controllers.catalogue.reopen("staff")
    driver.wait_until_idle()
    assert driver.get_dialogs() == []
