import random
import statistics
from collections import Counter
from datetime import date, timedelta
from itertools import product

import pytest

import pressmark
from pressmark import collection


def generate_records(generator, numbers):
    def generate_copy(number):
        return {
            "barcode": f"b{number}-{generator.random()}",
            "location": generator.choice(["Main", "East", "West"]),
            "collection": generator.choice(["Adult", "Junior"]),
            "status": generator.choice(["Available", "Checked out", ""]),
        }

    return [
        {
            "id": f"r{number}",
            "title": f"Book {number} of {generator.choice(['birds', 'boats'])}",
            "year": generator.choice(["", "1984", "1991", "1999", "2004", "1988-1992"]),
            "language": generator.sample(["eng", "fre", "ger"], generator.randrange(3)),
            "subject": generator.sample(["Birds", "Birds -- Kent", "Boats"], generator.randrange(3)),
            "author": generator.sample(["Varley, Nora", "Nora Varley", "Quayle, Ed"], generator.randrange(2)),
            "call_number": generator.choice(["QL690 .V3", "VM321 .Q3", "598.2 VAR", "FIC VAR"]),
            "copies": [generate_copy(number) for _ in range(generator.randrange(4))],
            "access": generator.choice(["public"] * 5 + ["staff"]),
        }
        for number in numbers
    ]


@pytest.fixture
def catalogue(create_catalogue):
    """Return the public view of a catalogue of several segments, with replaced records."""
    generator = random.Random(1)
    return create_catalogue(
        generate_records(generator, range(80)), generate_records(generator, range(70, 100)), view="public"
    )


def iter_cells(report):
    for row, column in product(
        [*range(len(report.row_labels)), None], [*range(len(report.column_labels)), None]
    ):
        values = (
            [*report.column_totals, report.total]
            if row is None
            else [*report.cells[row], report.row_totals[row]]
        )
        yield report.get_request(row, column), values[-1 if column is None else column]


@pytest.mark.parametrize(
    ("rows", "columns", "filters"),
    [
        ("lc_class", "decade", {}),
        ("dewey_class", None, {}),
        ("location", "collection", {}),
        ("subject", "author", {"-language": "ger"}),
        ("language", "year", {"language": ["eng", "fre"], "year": (1990, 1999)}),
        ("collection", "status", {"location": "Main"}),
    ],
)
def test_each_cell_agrees_with_the_search_that_it_opens(catalogue, rows, columns, filters):
    settings = {"rows": rows, "columns": columns, "filters": filters}
    report = collection.create_report(catalogue, "title:birds", **settings)
    assert report.total == catalogue.search("title:birds", filters=filters).total > 0
    for request, count in iter_cells(report):
        assert count == catalogue.search(request).total
    for request, median in iter_cells(
        collection.create_report(catalogue, "title:birds", measure="median_age", **settings)
    ):
        years = [stored.record.years for stored in catalogue.records(request)]
        ages = [date.today().year - first for first, _ in filter(None, years)]
        assert median == (statistics.median(ages) if ages else None)


def test_copies_count_under_their_own_location_and_status(catalogue):
    copies = [copy for stored in catalogue.records() for copy in stored.record.copies]
    report = collection.create_report(catalogue, rows="location", columns="status", measure="copies")
    assert {
        (location, status): report.cells[row][column]
        for row, location in enumerate(report.row_labels)
        for column, status in enumerate(report.column_labels)
    } == Counter((copy.location, copy.availability or "None") for copy in copies)
    assert report.total == len(copies)
    filtered = collection.create_report(
        catalogue, rows="language", measure="copies", filters={"location": "East"}
    )
    assert filtered.total == sum(copy.location == "East" for copy in copies)


def test_a_report_is_a_table_with_totals(create_catalogue):
    records = [
        {"title": "A", "language": "fre", "year": 1984},
        {"title": "B", "language": "fre"},
        {"title": "C"},
    ]
    catalogue = create_catalogue(records)
    table = collection.create_report(catalogue, rows="language", columns="decade").to_table()
    assert table.headings == ("Language", "1980s", "None", "All")
    assert table.rows == [["French", 1, 1, 2], ["None", 0, 1, 1], ["All", 1, 2, 3]]
    for measure, total in (("titles", 0), ("copies", 0), ("median_age", "")):
        assert collection.create_report(catalogue, "title:absent", measure=measure).to_table().rows == [
            ["All", total]
        ]


@pytest.mark.parametrize(
    "settings", [{"rows": "colour"}, {"measure": "weight"}, {"rows": "type", "columns": "type"}]
)
def test_invalid_settings_are_refused(create_catalogue, settings):
    with pytest.raises(pressmark.InputError, match=next(iter(settings.values()))):
        collection.create_report(create_catalogue([{"title": "A"}]), **settings)


def test_acquisitions_are_listed_latest_first(create_catalogue):
    dates = {"old": "2019-12-31", "first": "2020-01-01", "last": "2020-03-05", "undated": ""}
    dates["ordered"] = str(date.today() + timedelta(9))
    catalogue = create_catalogue(
        [{"id": name, "title": name, "added": added} for name, added in dates.items()]
    )
    assert [record.id for record in collection.find_acquisitions(catalogue, "2020-01").records] == [
        "ordered",
        "last",
        "first",
    ]
    assert collection.find_acquisitions(catalogue, date(2020, 1, 1), "title:first").dates == ["2020-01-01"]
    assert [record.id for record in collection.list_new_arrivals(catalogue, 2)] == ["last", "first"]
    assert len(collection.list_new_arrivals(catalogue)) == 3
    with pytest.raises(pressmark.InputError, match="soon"):
        collection.find_acquisitions(catalogue, "soon")


def test_a_superseded_report_is_cancelled(create_catalogue):
    catalogue, reports = create_catalogue([{"id": "a", "title": "Tides", "year": 1990}]), []
    with pressmark.monitor_searches(lambda: len(reports) > 1), pytest.raises(pressmark.CancelledError):
        collection.create_report(catalogue, rows="year", columns="decade", progress=reports.append)
