import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressmark.errors import InputError
from pressmark.i18n import (
    Localization,
    create_formatter,
    get_localization,
    set_localization,
    tr,
    tr_noop,
    translate_text,
)


@pytest.fixture(autouse=True)
def restore_localization():
    previous = get_localization()
    yield
    set_localization(previous)


def install_messages(translations, **options):
    set_localization(Localization(lambda text: translations.get(text, text), **options))


@given(st.text(), st.integers())
def test_an_untranslated_template_equals_the_formatted_string(text, number):
    assert tr(t"{{0}} {text!r} and {text}: {number:,}") == f"{{0}} {text!r} and {text}: {number:,}"


def test_a_translation_can_reorder_values_and_translates_nested_templates():
    install_messages({"{0} of {1} {2}": "{2} : {1} / {0}", "records": "notices"})
    assert tr(t"{3} of {12345:,} {t'records'}") == "notices : 12,345 / 3"


@given(st.lists(st.sampled_from(["{", "}", "{0}", "{1}", "{2}", "{0.real}", "a"])).map("".join))
def test_a_formatter_agrees_with_tr_whatever_the_translation(translation):
    install_messages({"record {0}, byte {1}": translation})
    assert create_formatter(t"record {0}, byte {1}")(7, 80) == tr(t"record {7}, byte {80}")


def test_a_marked_constant_is_english_until_it_is_shown():
    install_messages({"Title": "Titre"})
    assert (label := tr_noop(t"Title"), translate_text(label)) == ("Title", "Titre")


def test_values_and_plain_strings_are_never_translated_or_substituted():
    install_messages(
        {"Title": "Titre", "No {0}; use --force": "Pas {0} {7} ; --force"}, control_names={"--force": "OK"}
    )
    assert tr("Title") == "Title"
    assert tr(t"No {'{0} --force Title'}; use --force") == "Pas {0} --force Title {7} ; OK"


def test_controls_replace_whole_options_and_commands():
    names = {"--force": "A", "pressmark import --force": "B", "pressmark imports": "C"}
    set_localization(Localization(control_names=names))
    message = (
        t"--force, --forced, `pressmark import --force`, `pressmark imports X {7}`, `pressmark undo --force`"
    )
    assert tr(message) == "A, --forced, B, C, `pressmark undo --force`"


def test_an_error_is_translated_once_and_survives_pickling():
    install_messages({"No file {0}.": "Pas de fichier {0}."})
    error = pickle.loads(pickle.dumps(InputError(t"No file {'a.mrc'}.")))
    assert error.args == ("Pas de fichier a.mrc.",)
