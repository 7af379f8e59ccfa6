import pytest

import pressmark
from pressmark import AccessRule, InputError, RuleChange
from tests.formats.builders import make_marc
from tests.ingest.library import HOLDINGS, create_book, get_counts, read_files

ARCHIVE = AccessRule("collection", "archive*")
RECORDS = [
    create_book(1, collection="Archive [closed]"),
    create_book(2, collection=["Lending", "ARCHIVES"], donor="Quillfeather"),
    create_book(3, collection="Not the archive", language="fre", **{"Lent to": "Nobody"}),
    create_book(4, collection="Archive", access="staff"),
]
MARC_WITH_NOTES = make_marc("001 m1", "245 10 $aSoil", "590 ## $aDo not display.", "583 0# $aZanzibar")


@pytest.fixture
def populated_library(library):
    library.import_content(RECORDS)
    library.import_content(MARC_WITH_NOTES, ".mrc")
    return library


@pytest.mark.parametrize(
    ("field", "value", "hidden"),
    [
        ("collection", "archive*", {"r1", "r2"}),
        ("Collection", "archive [closed]", {"r1"}),
        ("collection", "archive", set()),
        ("language", "French", {"r3"}),
        ("lent to", "*", {"r3"}),
        ("590 $a", "*not display*", {"m1"}),
    ],
)
def test_a_rule_hides_the_same_records_before_and_after_import_and_lifts_cleanly(
    populated_library, field, value, hidden
):
    before, rules, ruled_library = (
        populated_library.read_state(),
        [AccessRule(field, value)],
        populated_library.create_sibling("ruled"),
    )
    assert pressmark.set_access_rules(populated_library.path, rules) == RuleChange(len(hidden), 0, 3)
    assert populated_library.read_ids() == {"r1", "r2", "r3", "m1"} - hidden

    ruled_library.import_content([create_book(3, **{"Lent to": "Somebody"})])
    pressmark.set_access_rules(ruled_library.path, rules)
    assert (
        ruled_library.import_content(RECORDS).hidden
        + ruled_library.import_content(MARC_WITH_NOTES, ".mrc").hidden
        == len(hidden) + 1
    )
    assert ruled_library.read_state() == populated_library.read_state()
    assert get_counts(populated_library.import_content(RECORDS)) == {"skipped": 4}

    assert pressmark.set_access_rules(populated_library.path, []) == RuleChange(0, len(hidden), 4)
    assert populated_library.read_state() == before


def test_a_record_stays_hidden_while_any_rule_matches(populated_library):
    pressmark.set_access_rules(populated_library.path, [ARCHIVE, AccessRule("id", "r1")])
    assert pressmark.set_access_rules(populated_library.path, [AccessRule("id", "r1")]).shown == 1
    assert populated_library.read_ids() == {"r2", "r3", "m1"}


def test_lifting_a_rule_keeps_a_sites_own_private_notes_private(library):
    mapping = library.write_file('private = ["599"]', ".toml")
    library.import_content(make_marc("001 m1", "245 10 $aSoil", "599 ## $aZanzibar"), ".mrc", mapping=mapping)
    for rules in ([AccessRule("id", "m1")], []):
        pressmark.set_access_rules(library.path, rules)
    assert "anzibar" not in repr(library.read_records()["m1"])


def test_holdings_move_a_record_into_and_out_of_a_rule(library):
    pressmark.set_access_rules(library.path, [AccessRule("location", "Vault")])
    library.import_content(make_marc("001 b1", "245 10 $aSoil"), ".mrc")
    for location, expected in (("Vault", set()), ("Main", {"b1"})):
        library.import_content(make_marc("001 h1", "004 b1", f"852 ## $b{location}", leader=HOLDINGS), ".mrc")
        assert library.read_ids() == expected


@pytest.mark.parametrize("suffix", [".jsonl", ".mrc", ".csv"])
def test_what_a_rule_hides_stays_hidden_in_a_catalogue_without_it(populated_library, suffix):
    pressmark.set_access_rules(populated_library.path, [ARCHIVE, AccessRule("id", "m1")])
    file, other = populated_library.write_file(b"", suffix), populated_library.create_sibling("other")
    pressmark.export(populated_library.open("staff").records(), file)
    pressmark.import_files(other.path, [file])
    pressmark.set_access_rules(other.path, [AccessRule("id", "none")])
    assert other.read_ids() == {"r3"}


def test_a_dry_run_or_a_bad_rule_changes_nothing(populated_library):
    before = read_files(populated_library.path)
    assert pressmark.set_access_rules(populated_library.path, [ARCHIVE], dry_run=True) == RuleChange(2, 0, 2)
    for rule in (AccessRule("collection", " "), AccessRule("590!", "x")):
        with pytest.raises(InputError):
            pressmark.set_access_rules(populated_library.path, [rule])
    assert read_files(populated_library.path) == before


def test_a_mistyped_field_is_refused_since_it_would_hide_nothing(populated_library):
    with pytest.raises(InputError, match=r"colection.*collection"):
        pressmark.set_access_rules(populated_library.path, [AccessRule("colection", "Archive")])


def test_rules_outlive_a_rebuild(populated_library):
    pressmark.set_access_rules(populated_library.path, [ARCHIVE])
    pressmark.rebuild(populated_library.path)
    assert pressmark.access_rules(populated_library.path) == (ARCHIVE,)
