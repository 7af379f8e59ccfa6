"""What people type for a missing identifier does not prove that two rows are one work."""

import pytest

from pressmark.ingest import ImportRefusedError


@pytest.mark.parametrize(
    ("heading", "value"),
    [("ISBN", "0000000000"), ("ISBN", "9999999999999"), ("ISBN", "123456789X"), ("DOI", "none")],
)
def test_shared_placeholder_does_not_replace_other_work(library, heading, value):
    library.import_content(f"No,Title,Author,{heading}\n1,Minutes,Ann Lee,{value}\n", ".csv")
    with pytest.raises(ImportRefusedError):
        library.import_content(f"No,Title,Author,{heading}\n1,Atlas,Bo Ek,{value}\n", ".csv")
    assert library.read_record("1").title == "Minutes"
