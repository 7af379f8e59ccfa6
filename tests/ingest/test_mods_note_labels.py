"""A MODS note without a type may say by its label that it concerns acquisition."""

import pytest


@pytest.mark.parametrize(
    ("label", "expected"), [("Donor", ()), ("Purchase price", ()), ("Binding", ("See the file",))]
)
def test_label_decides_whether_note_is_public(library, label, expected):
    library.import_content(
        '<mods xmlns="http://www.loc.gov/mods/v3"><titleInfo><title>Atlas</title></titleInfo>'
        f'<note displayLabel="{label}">See the file</note></mods>',
        ".xml",
    )
    (stored,) = library.read_records().values()
    assert stored.record.notes == expected
    assert expected or b"See the file" not in stored.original
