"""The window on a cluster catalogue."""

import pytest

import pressmark
from pressmark.i18n import tr
from pressmark.util import CLUSTER_LIMITS
from pressmark_desktop import launcher
from tests.desktop.conftest import WORKS, launch  # noqa: F401 (a fixture)


def test_open_search_and_lists_work_on_a_cluster(launch, remote, qtbot):  # noqa: F811
    remote.import_content(WORKS[:7])
    driver = launch(pressmark.locate(remote.path))
    driver.search("soil")
    assert driver.get_result_ids()[:2] == ["title", "subject"]
    assert "secret" not in driver.get_result_ids()
    assert driver.window.windowTitle().startswith(remote.name)

    actions = {
        action.text(): action
        for menu in driver.window.menuBar().actions()
        for action in menu.menu().actions()
    }
    unsupported = [action for text, action in actions.items() if text.endswith("(not on a cluster)")]
    assert {action.toolTip() for action in unsupported} == set(map(tr, CLUSTER_LIMITS.values()))
    assert not any(action.isEnabled() for action in unsupported)

    driver.window.controllers.user_data.add_to_list(
        "Soil", [driver.window.controllers.search.result.page.hits[0].record]
    )
    remote.import_content([{"id": "new", "title": "Soil, newly arrived"}])
    driver.window.controllers.catalogue.poll()
    qtbot.waitUntil(lambda: driver.window.controllers.catalogue.info.record_count == 7, timeout=20_000)
    driver.wait_until_idle()
    assert "new" in driver.get_result_ids()

    driver.window.settings.save()
    reopened = launch()
    assert reopened.window.controllers.catalogue.info.path == pressmark.locate(remote.path)
    assert reopened.window.controllers.user_data.data.lists == {"Soil": [("local", "title")]}


def test_a_password_in_a_url_is_neither_shown_nor_stored(launch, capsys, catalogue_of):  # noqa: F811
    url = "https://ann:sesame@union.example/union"
    with pytest.raises(SystemExit):
        launcher.main([url])
    assert "sesame" not in capsys.readouterr().err

    driver, errors = launch(catalogue_of(WORKS[:1]).path), []
    driver.window.controllers.messages.error.connect(errors.append)
    for text in (url, url.removeprefix("https://")):
        driver.click_menu("File", "Open a catalogue on a cluster…")
        driver.answer_prompt(text)
        driver.get_dialog().reject()
    driver.window.settings.save()
    assert len(errors) == 2
    assert "sesame" not in "".join(errors) + (pressmark.home() / "window.ini").read_text(encoding="utf-8")
