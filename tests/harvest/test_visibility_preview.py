"""The summary of what the public would see."""

import pressmark
from pressmark.catalogue import preview_with_visibility
from tests.harvest.messages import create_marc


def preview_visibility(catalogue, path, **options):
    return preview_with_visibility(catalogue, path, **options).visibility


def summarize(parts):
    return {label: (part.record_count, part.example) for label, part in parts.items()}


def test_marc_is_summarised_by_field_with_the_catalogues_rules(catalogue, tmp_path):
    item = {"a": "MAIN", "b": "MAIN", "p": "3001", "x": "Mould on spine"}
    records = [
        create_marc("1", "Minutes", ("942", {"n": "1"})),
        create_marc("2", "Kelp", ("952", item), ("541", {"a": "Gift of E. Lind"})),
        create_marc("3", "Tides", ("541", {"a": "Purchase"})),
    ]
    (path := tmp_path / "export.mrc").write_bytes(b"".join(record.as_marc() for record in records))
    preview = preview_visibility(catalogue, path)
    assert (preview.record_count, preview.hidden_record_count) == (3, 1)
    assert summarize(preview.public_parts) == {
        "title": (2, "Kelp"),
        "location": (1, "MAIN"),
        "barcode": (1, "3001"),
    }
    assert summarize(preview.staff_parts) == {
        "Whole records": (1, "Minutes"),
        "MARC 952 $x": (1, "Mould on spine"),
        "MARC 541": (2, "Gift of E. Lind"),
    }
    pressmark.set_access_rules(catalogue, [pressmark.AccessRule("title", "Kelp")])
    assert summarize(preview_visibility(catalogue, path).public_parts) == {"title": (1, "Tides")}


def test_a_spreadsheets_unknown_column_is_for_staff_until_it_is_mapped(catalogue, tmp_path):
    (path := tmp_path / "gifts.csv").write_text("Title,Given by\nKelp,Eva Lind\n", encoding="utf-8")
    assert summarize(preview_visibility(catalogue, path).staff_parts) == {"Given by": (1, "Eva Lind")}
    assert not preview_visibility(catalogue, path, columns={"Given by": "notes"}).staff_parts
