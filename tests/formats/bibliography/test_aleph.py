from pressmark.records.parse_results import Deletion, Rejected


def make_record(system_number, *lines):
    fixed_lines = ("FMT   L BK", "LDR   L ^^^^^nam^a22^^^^^^a^4500")
    return "".join(f"{system_number:09} {line}\n" for line in (*fixed_lines, *lines))


def test_record(read_entries):
    [entry] = read_entries(
        make_record(
            7,
            "008   L 060101s2006^^^^xx^^^^^^^^^^^^000^0^fre^d",
            "1001  L $$aMoss, Ida",
            "24510 L $$a<<The>> $5 mill",
            "520   L $$aSplit in^",
            "520   L $$9^^$$athe middle.",
            "CAT   L $$aSECRET$$b30",
        )
    )
    record = entry.redacted.record
    assert (record.id, record.title, record.author) == ("000000007", "The $5 mill", ("Moss, Ida",))
    assert (record.year, record.language, record.abstract) == ("2006", ("fre",), ("Split in the middle.",))
    assert "SECRET" in repr(entry.unredacted) and "SECRET" not in repr(entry.redacted)


def test_deleted_and_suppressed_records(read_entries):
    deleted, marked, suppressed = read_entries(
        make_record(1, "DEL   L $$aY")
        + make_record(2, "24500 L $$aT", "STA   L $$aDELETED")
        + make_record(3, "24500 L $$aT", "STA   L $$aSUPPRESSED")
    )
    assert [(type(entry), entry.id) for entry in (deleted, marked)] == [
        (Deletion, "000000001"),
        (Deletion, "000000002"),
    ]
    assert suppressed.unredacted.record.access == "staff"


def test_records_with_one_system_number_stay_apart(read_entries):
    entries = read_entries(make_record(1, "24500 L $$aFirst") + make_record(1, "24500 L $$aSecond"))
    assert [entry.unredacted.record.title for entry in entries] == ["First", "Second"]


def test_malformed_line_rejects_its_record(read_entries):
    [entry] = read_entries(make_record(1, "24500 L $$aT") + "STA   L $$aSUPPRESSED\n")
    assert isinstance(entry, Rejected) and "system number" in entry.cause
