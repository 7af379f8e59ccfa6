"""A bare 001 and an author in common do not prove that two MARC records are one work."""

import pytest

from pressmark.ingest import ImportRefusedError
from tests.formats.builders import make_marc


def make_novel(title, *lines):
    return make_marc("001 1", *lines, "100 1# $aDickens, Charles", f"245 10 $a{title}")


@pytest.mark.parametrize(
    ("old_lines", "new_lines"),
    [
        ((), ()),
        (("005 20240101000000.0", "260 ## $c1853"), ("005 20250101000000.0", "260 ## $c1838")),
    ],
)
def test_other_work_of_same_author_needs_confirmation(library, old_lines, new_lines):
    library.import_content(make_novel("Bleak House", *old_lines), ".mrc")
    with pytest.raises(ImportRefusedError):
        library.import_content(make_novel("Oliver Twist", *new_lines), ".mrc")
    assert library.read_record("1").title == "Bleak House"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (("Oliver Twist",), ("The adventures of Oliver Twist",)),
        (("Untitled", "005 20240101000000.0"), ("Oliver Twist", "005 20250101000000.0")),
    ],
)
def test_retitled_record_is_updated(library, old, new):
    library.import_content(make_novel(*old), ".mrc")
    library.import_content(make_novel(*new), ".mrc")
    assert library.read_record("1").title == new[0]
