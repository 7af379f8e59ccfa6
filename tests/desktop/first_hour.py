"""A MARC export, its update, and known-item queries for the end-to-end tests."""

import pymarc


def create_marc(id_, title, *fields, status="n", year=1994, language="eng", record_type="am", marc8=False):
    """Return a binary MARC record with `title` and the (tag, subfields) `fields`."""
    record = pymarc.Record(
        to_unicode=not marc8, leader=f"00000{status}{record_type} {' a'[not marc8]}2200000 a 4500"
    )
    record.add_field(
        pymarc.Field("001", data=id_), pymarc.Field("008", data=f"940101s{year}{language:>27}  ")
    )
    for tag, subfields in (("245", {"a": title}), *fields):
        parts = [pymarc.Subfield(*subfield) for subfield in subfields.items()]
        record.add_field(pymarc.Field(tag, pymarc.Indicators("0", "0"), parts))
    return record.as_marc()


def create_item_field(branch, call_number):
    """Return a Koha 952 field for one copy at `branch`."""
    return "952", {"a": branch, "b": branch, "o": call_number, "p": call_number.replace(" ", "")}


EXPORT = b"".join(
    [
        create_marc(
            "it",
            "It",
            ("100", {"a": "King, Stephen"}),
            ("020", {"a": "0670813028"}),
            create_item_field("Main", "PS3561 .I8"),
        ),
        create_marc("with-it", "It ends as it began, and it is done", create_item_field("Main", "PS356 .E5")),
        create_marc("nature", "Nature", create_item_field("Main", "Q1 .N2"), record_type="as"),
        create_marc(
            "of-nature",
            "The nature of nature",
            ("650", {"a": "Nature"}),
            create_item_field("East", "QH81 .N3"),
        ),
        create_marc("times", "The Times", record_type="as"),
        create_marc("hard-times", "Hard times, and the times after"),
        create_marc(
            "accents",
            "Les mis\xe2erables",
            create_item_field("East", "PQ2286 .A1"),
            language="fre",
            marc8=True,
        ),
        create_marc("scripts", "Voina i mir", ("880", {"6": "245-01", "a": "Война и мир"}), language="rus"),
        create_marc("survey", "Soil survey", create_item_field("East", "S599 .N4"), year=1984),
        create_marc("rivers", "Soil and rivers", create_item_field("East", "S59 .R5")),
        create_marc(
            "ground", "The ground beneath", ("650", {"a": "Soil"}), create_item_field("Main", "S591 .G7")
        ),
        create_marc("suppressed", "Soil minutes", ("942", {"n": "1"}), create_item_field("Main", "S1 .M5")),
        create_marc("withdrawn", "Soil almanac", status="d"),
        create_marc("cut", "The last record of the night", ("500", {"a": "Lost in transfer."}))[:-12],
    ]
)
UPDATE = create_marc("times", "The Times", status="d") + EXPORT.replace(
    b"Soil survey", b"Soil census"
).replace(create_marc("times", "The Times", record_type="as"), b"")
KNOWN_ITEMS = {
    "It": "it",
    "Nature": "nature",
    "The Times": "times",
    'King, Stephen. "It." New York: Viking, 1986.': "it",
    "9780670813025": "it",
    "king it": "it",
}


def get_pull_list_order(dialog):
    """Return the call numbers in the pull list `dialog`, from top to bottom."""
    model = dialog.table_view.model()
    cells = (
        str(model.index(row, column).data())
        for row in range(model.rowCount())
        for column in range(model.columnCount())
    )
    return [cell for cell in cells if cell.startswith("S5") and " ." in cell]
