"""The public view answers every call as a catalogue would that never held the private material."""

import dataclasses
from collections.abc import Iterator

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import pressmark
from pressmark import AccessRule, Catalogue, PressmarkError
from pressmark.retrieval import SearchRequest
from pressmark.search.pipeline import SearchResult
from tests.formats.builders import make_marc
from tests.ingest.library import WORDS, Library

SECRETS = ("zanzibar", "soils", "rivet")
"""One has no likeness to a public word, one shares a stem, and one is a letter away."""
IDS = [f"r{index}" for index in range(8)]
VOCABULARY = "soil, earth, zanzibar\n"


def phrases(words):
    return st.lists(st.sampled_from(words), min_size=1, max_size=3).map(" ".join)


def descriptions(words):
    text = phrases(words)
    languages, isbns = st.sampled_from(["eng", "fre"]), st.sampled_from(["9780306406157", "080442957X"])
    optional = dict.fromkeys(("author", "subject", "series", "abstract", "call_number", "collection"), text)
    return st.fixed_dictionaries(
        {"title": text},
        optional=optional | {"language": languages, "isbn": isbns, "year": st.integers(1960, 1999)},
    )


public, private, secret = descriptions(WORDS), descriptions(WORDS + SECRETS), phrases(SECRETS)
versions = st.one_of(
    public.map(lambda public_fields: (public_fields, public_fields)),
    st.builds(lambda public_fields, note: (public_fields | {"donor": note}, public_fields), public, secret),
    st.builds(
        lambda public_fields, text: (
            public_fields | {"fulltext": text, "embargo": "yes"},
            public_fields | {"embargo": "yes"},
        ),
        public,
        secret,
    ),
    private.map(lambda hidden_fields: (hidden_fields | {"access": "staff"}, None)),
    private.map(lambda hidden_fields: (hidden_fields | {"location": "Vault"}, None)),
)
"""Each is a record, and what the public may know of it."""
histories = st.lists(st.dictionaries(st.sampled_from(IDS), versions, min_size=3), min_size=1, max_size=2)
queries = st.one_of(
    phrases(WORDS[:3] + SECRETS),
    st.sampled_from(
        ["", "zan*", "riv*", "zanzibaar", "rivr", "earth", '"soil river"', "NOT soil", "080442957X"]
    ),
)
options = st.fixed_dictionaries(
    {"profile": st.sampled_from(["catalogue", "topic", "textbook"])},
    optional={
        "ranker": st.sampled_from(list(pressmark.rankers())),
        "feedback": st.just(True),
        "relevant": st.lists(st.sampled_from(IDS), max_size=1),
        "filters": st.sampled_from([{"language": ["eng"]}, {"location": ["Vault"]}, {"year": (1980, None)}]),
        "sort": st.sampled_from(pressmark.SORT_KEYS),
    },
)

ALL_IDS = [*IDS, "m1", "m2", "never"]
ALL_PAGE_OPTIONS = {"facets": pressmark.FACETS, "explain": True, "shares": True, "wide_facets": True}
CALLS = {
    "__len__": lambda query, options: [((), {})],
    "search": lambda query, options: [((query,), options | ALL_PAGE_OPTIONS)],
    "run_search": lambda query, options: [
        ((SearchRequest.create(text, **options), 10), {}) for text in (query, "")
    ],
    "get_rank": lambda query, options: [
        ((SearchRequest.create(query, **options), item), {}) for item in ALL_IDS
    ],
    "get_field_token_counts": lambda query, options: [((), {})],
    "records": lambda query, options: [((query,), options)],
    "iter_works": lambda query, options: [
        ((query,), options | {"min_editions": 1}),
        (("",), {"min_editions": 1}),
    ],
    "find_editions": lambda query, options: [
        ((pressmark.Record("new", "Zanzibar rivet soil", isbn=("080442957X",)),), {})
    ],
    "ways_out": lambda query, options: [((query,), options)],
    "spellings": lambda query, options: [((text,), {}) for text in (query, "zanzibaar", "rivat")],
    "complete": lambda query, options: [((text,), {}) for text in (query, "z", "ri", "so")],
    "explain": lambda query, options: [((query, item), options) for item in ALL_IDS],
    "compare": lambda query, options: [((query, "m1", item), options) for item in IDS[:3]],
    "similar": lambda query, options: [((item,), {}) for item in IDS[:3]],
    "browse": lambda query, options: [((field, query), {"before": 9}) for field in pressmark.HEADING_FIELDS],
    "lookup": lambda query, options: [(item, {}) for item in (("isbn", "080442957X"), ("barcode", "999"))],
    **dict.fromkeys(
        ("record", "original", "marc", "get_editions"),
        lambda query, options: [((item,), {}) for item in ALL_IDS],
    ),
}
METADATA_MEMBERS = {
    "close",
    "export_dates",
    "generation",
    "get_vector_encoding",
    "is_published",
    "is_stale",
    "updated",
}


def normalize_result(result):
    """Return `result` as nested lists, without timings and without the `partial` flag of records."""
    if isinstance(result, SearchResult):
        return result.top_docs.total_hits
    if isinstance(result, pressmark.Record):
        return replace(result, partial=False)
    if isinstance(result, pressmark.StoredRecord):
        return normalize_result(result.record), result.original
    if dataclasses.is_dataclass(result):
        names = (field.name for field in dataclasses.fields(result) if field.name != "milliseconds")
        return [normalize_result(getattr(result, name)) for name in names]
    if isinstance(result, dict):
        return normalize_result(list(result.items()))
    return list(map(normalize_result, result)) if isinstance(result, list | tuple | Iterator) else result


def collect_results(catalogue, query, options):
    results = {}
    for name, calls in CALLS.items():
        for index, (arguments, keywords) in enumerate(calls(query, options)):
            try:
                results[name, index] = normalize_result(getattr(catalogue, name)(*arguments, **keywords))
            except PressmarkError as error:
                results[name, index] = type(error), str(error)
    return results


def create_catalogue_pair(directory, history):
    mixed, public_only, last = Library(directory / "mixed"), Library(directory / "pure"), {}
    public_fields = ("001 m1", "245 10 $aSoil atlas", "852 ## $bMain$p111")
    pressmark.set_access_rules(mixed.path, [AccessRule("location", "vault")])
    mixed.import_content(
        make_marc(*public_fields, "583 0# $aZanzibar", "852 ## $bVault2$p999$xhidden"), ".mrc"
    )
    mixed.import_content(make_marc("001 m2", "245 10 $aZanzibar soil", "942 ## $n1"), ".mrc")
    public_only.import_content(make_marc(*public_fields), ".mrc")
    for update in history:
        mixed.import_content(
            [unredacted | {"id": key} for key, (unredacted, _) in update.items()], force=True
        )
        last |= update
    if shown := [public_fields | {"id": key} for key, (_, public_fields) in last.items() if public_fields]:
        public_only.import_content(shown)
    for item in (mixed, public_only):
        item.import_content(VOCABULARY, "-synonyms.txt")
    return mixed, public_only


def test_every_public_method_is_covered():
    assert {name for name in dir(Catalogue) if not name.startswith("_")} == (
        CALLS.keys() - {"__len__"} | METADATA_MEMBERS
    )


@settings(max_examples=12)
@given(history=histories, searches=st.lists(st.tuples(queries, options), min_size=2, max_size=2))
def test_the_public_view_and_a_published_copy_never_held_the_rest(tmp_path_factory, history, searches):
    mixed, public_only = create_catalogue_pair(tmp_path_factory.mktemp("views"), history)
    published = mixed.create_sibling("published")
    pressmark.publish(mixed.path, published.path)
    for query, search_options in searches:
        expected = collect_results(public_only.open(), query, search_options)
        assert collect_results(mixed.open(), query, search_options) == expected
        assert collect_results(published.open(), query, search_options) == expected


def test_the_comparison_tells_the_staff_view_apart_in_every_method(tmp_path):
    hidden = {"title": "Zanzibar rivet soil", "access": "staff", "isbn": "080442957X"}
    mixed, public_only = create_catalogue_pair(tmp_path, [{"r0": (hidden, None)}])
    staff, expected = (
        collect_results(item, "soil rivet", {}) for item in (mixed.open("staff"), public_only.open())
    )
    assert {name for (name, _), result in staff.items() if result != expected[name, _]} == CALLS.keys()


@pytest.mark.parametrize("format_name", sorted(pressmark.export_formats().keys() - {"xlsx"}))
def test_a_public_export_has_nothing_private(library, format_name):
    library.import_content(
        [{"id": "r1", "title": "Soil", "donor": "Zanzibar"}, {"title": "Zanzibar", "access": "staff"}]
    )
    library.import_content(
        make_marc("001 m1", "245 10 $aAtlas", "583 0# $aZanzibar", "852 ## $bZanzibar$xhidden", "852 ## $bA")
    )
    file = library.write_file(b"")
    assert pressmark.export_from(library.open(), library.open().records(), file, format_name) == 2
    assert b"anzibar" not in file.read_bytes()


def test_staff_can_list_what_is_hidden(library):
    library.import_content(
        [
            {"id": "open", "title": "Open access : a guide", "donor": "Pell"},
            {"id": "marked", "title": "Deeds", "access": "staff"},
            {"id": "ruled", "title": "Wills", "location": "Vault"},
        ]
    )
    pressmark.set_access_rules(library.path, [AccessRule("location", "Vault")])

    def search_ids(view, query="", **options):
        return [hit.record.id for hit in library.open(view).search(query, **options).hits]

    assert (
        search_ids("staff", "access:staff")
        == search_ids("staff", filters={"access": "Staff"})
        == ["marked", "ruled"]
    )
    assert search_ids("staff", "-access:staff") == search_ids("public", "open access:a guide") == ["open"]
    assert search_ids("public", "access:staff") == []
    assert library.open("staff").search(facets=["access"]).facets == {"access": {"staff": 2}}
    assert library.open().search(facets=["access"]).facets == {"access": {}}
    with pytest.raises(pressmark.InputError, match="only value of access"):
        search_ids("staff", filters={"access": "public"})
