"""Records with known works, and the checks that both backends' grouped searches must pass."""

import json

import pressmark

SHELF = [
    {"id": "book", "title": "The salt marsh", "author": "Varley, Nora", "year": 1961, "type": "Book"},
    {"id": "audio", "title": "Salt Marsh", "author": "Nora Varley", "year": 2004, "type": "Audiobook"},
    {"id": "film", "title": "The salt marsh", "author": "Varley, Nora", "year": 1978, "type": "DVD"},
    {"id": "retitled", "title": "Tidewater", "author": "Varley, Nora", "year": 1963, "type": "Book"},
]
_WORDS = ("salt", "river", "maps", "quay", "harbour", "tide")
_FACETS = ("type", "collection", "language", "year", "decade", "subject", "author", "lc_class")


def generate_editions(rng, work_count):
    """Return shuffled rows in which equal titles, and only those, are one work."""
    rows = []
    for work in range(work_count):
        title, author = f"{' '.join(rng.sample(_WORDS, 2))} w{work}", f"Quayle, {rng.choice('ABC')}nna"
        rows += [
            {
                "id": f"{rng.randrange(1000):03}-{work}-{edition}",
                "title": title,
                "author": [author, *rng.sample(("Varley, Nora", "Orme, Silas"), rng.randrange(2))],
                "type": rng.choice(("Book", "E-book", "Audiobook")),
                "language": "eng",
                "year": rng.choice(("1948", "1951", "1952", "195u", "1949-1953", "")),
                "collection": rng.sample(("Quay", "Wharf", "Annex"), rng.randrange(3)),
                "subject": rng.sample(_WORDS, rng.randrange(3)),
                "notes": " ".join(rng.choices(_WORDS, k=rng.randrange(4))),
                "call_number": f"QA{rng.randrange(50)}",
            }
            for edition in range(rng.choice((1, 1, 2, 3, 8)))
        ]
    rng.shuffle(rows)
    return rows


def import_rows(location, rows, scratch, **options):
    file = scratch / "rows.jsonl"
    file.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return pressmark.import_files(location, file, source="shelf", **options)


def create_marc(number, title, link="", is_hidden=False):
    """Return a record in MARCMaker's format, with the OCLC number `number`."""
    lines = ["=LDR  00000nam a2200000 a 4500", f"=001  {number}", f"=035  \\\\$a(OCoLC){number}"]
    lines += [
        f"=245  00$a{title}",
        *[f"=776  08$w(OCoLC){link}"] * bool(link),
        *["=942  \\\\$n1"] * is_hidden,
    ]
    return "\n".join(lines) + "\n\n"


def get_groups(location, view="public"):
    with pressmark.open(location, view) as catalogue:
        return sorted(
            sorted(record.id for record in hit.editions) for hit in catalogue.search(group="work").hits
        )


def check_grouped_search(catalogue, work_of_id, query, **options):
    """Assert that the grouped pages are the matching records collapsed, in the same order."""
    expected = {}
    for stored in catalogue.records(query, group="work", **options):
        expected.setdefault(work_of_id[stored.record.id], []).append(stored.record.id)
    pages = [
        catalogue.search(query, group="work", offset=offset, limit=37, facets=(), **options)
        for offset in range(0, len(expected) + 37, 37)
    ]
    hits = [hit for page in pages for hit in page.hits]
    assert len(expected) > 20
    assert {(page.total, page.record_total) for page in pages} == {
        (len(expected), sum(map(len, expected.values())))
    }
    assert [[record.id for record in hit.editions] for hit in hits] == list(expected.values())
    assert [(hit.rank, hit.record) for hit in hits] == [
        (rank, hit.editions[0]) for rank, hit in enumerate(hits, 1)
    ]


def check_grouped_facets(catalogue, work_of_id, query):
    """Assert that each facet value counts the works of the records that its filter finds."""
    facets = catalogue.search(query, group="work", facets=_FACETS).facets
    assert {name: set(counts) for name, counts in facets.items()} == {
        name: set(counts) for name, counts in catalogue.search(query, facets=_FACETS).facets.items()
    }
    for name, counts in facets.items():
        for value, count in counts.items():
            records = catalogue.records(query, filters={name: [value]})
            assert count == len({work_of_id[stored.record.id] for stored in records}), (name, value)
        if name not in ("year", "decade"):
            assert list(counts.values()) == sorted(counts.values(), reverse=True)
