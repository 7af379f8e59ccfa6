from hypothesis import given
from hypothesis import strategies as st

from pressmark import Record
from pressmark.dense.passages import MAX_PASSAGES, split_passages


def test_description_omits_notes():
    record = Record(
        "r1",
        "Soil survey",
        subject=("Soils -- Kent", "Soils -- Maps"),
        abstract=("Chalk and clay.",),
        notes=("Includes index.",),
        staff_notes=(("Donor", "Anonymous"),),
    )
    assert [(passage.location, passage.text) for passage in split_passages(record, 192)] == [
        ("its description", "Soil survey. Soils; Kent; Maps. Chalk and clay.")
    ]


@given(pages=st.lists(st.integers(0, 100), max_size=4), size=st.integers(8, 40))
def test_every_word_of_the_full_text_is_in_one_passage(pages, size):
    words = [[f"p{page}w{n}" for n in range(length)] for page, length in enumerate(pages)]
    _, *passages = split_passages(Record("r1", "Title", fulltext=tuple(map(" ".join, words))), size)
    assert [word for passage in passages for word in passage.text.split()[1:]] == [
        w for page in words for w in page
    ]
    assert all(
        len(passage.text.split()) <= size and passage.text.startswith("Title ") for passage in passages
    )


def test_text_without_spaces_is_split_and_length_is_bounded():
    assert len(split_passages(Record("r1", fulltext=("土壤调查" * 500,)), 100)) == 10
    assert len(split_passages(Record("r1", fulltext=("word " * 30_000,)), 8)) == MAX_PASSAGES
