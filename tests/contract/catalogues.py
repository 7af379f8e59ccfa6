"""Synthetic catalogues, and the imports and deletions that build them."""

import json
import random
from dataclasses import dataclass
from itertools import accumulate, product

from hypothesis import strategies as st

import pressmark
from tests.contract.naive import FIELDS, STEM_CLASSES, NaiveIndex

WORDS = (
    "the",
    "of",
    *(word for family in STEM_CLASSES for word in family),
    "woman",
    "women",
    "salt",
    "marsh",
)
RARE_WORDS = tuple(
    f"{''.join(letters)}k" for letters in product("bdfgmnprtv", "aiou", "bdfgmnprtv", "aiou", "lr")
)
SOURCES = ("east", "west")
CHOICES = {
    # Each main language is stemmed as English is.
    "language": ([], ["eng"], ["eng", "fre"], ["mul", "ger", "fre"]),
    "type": ([], ["Book"], ["Map"], ["Book", "Map"]),
    "collection": ([], ["General"], ["Rare"], ["General", "Rare", "Local"]),
    "location": ([], ["Main"], ["Annex"], ["Main", "Annex"]),
}
YEARS = (1899, 1900, 1984, 1989, 1990, 1999, 2020)


@dataclass(frozen=True)
class Import:
    source: str
    records: list
    replace: bool = False


@dataclass(frozen=True)
class Delete:
    source: str
    ids: list


def build_catalogue(directory, changes):
    """Apply the changes to a catalogue in `directory`, and return the records that it should then have."""
    live_records = {}
    for number, change in enumerate(changes):
        if isinstance(change, Delete):
            if ids := [item for item in change.ids if live_records.pop((change.source, item), None)]:
                pressmark.delete_records(directory / "catalogue", ids, source=change.source, force=True)
            continue
        file = directory / f"{number}.jsonl"
        file.write_text("".join(json.dumps(record) + "\n" for record in change.records), encoding="utf-8")
        report = pressmark.import_files(
            directory / "catalogue", [file], source=change.source, replace=change.replace, force=True
        )
        assert not report.rejected
        live_records = {
            record_key: record
            for record_key, record in live_records.items()
            if not (change.replace and record_key[0] == change.source)
        }
        live_records |= {
            (change.source, item["id"]): item | {"source": change.source} for item in change.records
        }
    return list(live_records.values())


def create_naive_index(records, view):
    return NaiveIndex([record for record in records if view == "staff" or record.get("access") != "staff"])


_value = st.lists(st.sampled_from(WORDS), min_size=1, max_size=6).map(" ".join)
_ids = st.integers(1, 12).map(str)
_record = st.fixed_dictionaries(
    {"id": _ids, "title": _value, **{name: st.sampled_from(item) for name, item in CHOICES.items()}},
    optional={
        **{name: st.lists(_value, min_size=1, max_size=3, unique=True) for name in FIELDS[1:-1]},
        "fulltext": _value,
        "year": st.sampled_from(YEARS),
        "access": st.sampled_from(("public", "staff")),
    },
)
_imports = st.builds(
    Import,
    st.sampled_from(SOURCES),
    st.lists(_record, min_size=1, max_size=10, unique_by=lambda record: record["id"]),
    st.sampled_from((False, False, False, True)),
)
_deletions = st.builds(Delete, st.sampled_from(SOURCES), st.lists(_ids, min_size=1, max_size=6, unique=True))
histories = st.builds(
    lambda first, rest: [first, *rest], _imports, st.lists(_imports | _deletions, max_size=4)
)


def generate_history(size, words, seed):
    """About `size` records in several imports, with updates, deletions, twins and some very long fields.

    Words follow Zipf's law, so the first are in most records and the last in a few.
    """
    rng = random.Random(seed)
    cumulative_weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def generate_text(max_words):
        return " ".join(rng.choices(words, cum_weights=cumulative_weights, k=rng.randint(1, max_words)))

    def record(number):
        fields = {"title": generate_text(8), **{name: rng.choice(item) for name, item in CHOICES.items()}}
        for name, probability, max_words in zip(
            FIELDS[1:], (0.8, 0.7, 0.2, 0.2, 0.2, 0.3, 0.02), (3, 4, 4, 30, 9, 2, 400), strict=True
        ):
            if rng.random() < probability:
                count = 1 if name == "fulltext" else rng.randint(1, 3)
                fields[name] = list(dict.fromkeys(generate_text(max_words) for _ in range(count)))
        if rng.random() < 0.9:
            fields["year"] = rng.choice(YEARS)
        return fields | {"id": str(number), "access": "staff" if rng.random() < 0.05 else "public"}

    first = [record(number) for number in range(size * 8 // 10)]
    duplicates = [
        rng.choice(first[:5]) | {"id": str(number)} for number in rng.sample(range(size), size // 10)
    ]
    later = [record(number) for number in rng.sample(range(size), size // 6)]
    # These counts overflow one byte and two.
    for long, count in zip(later, (300, 3_000, 70_000) if size > 10_000 else (40,), strict=False):
        long |= {"abstract": ["marsh " * count + "salt"], "fulltext": ["salt " * count + "marsh"]}
    return [
        Import("west", first),
        Import("east", duplicates),
        Delete("west", [str(number) for number in rng.sample(range(size), size // 20)]),
        Import("west", later),
        Delete("east", [record["id"] for record in duplicates[:3]]),
        Import("east", [record(size + 1)]),
    ]
