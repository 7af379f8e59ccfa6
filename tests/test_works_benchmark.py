import pressmark
from tests.search.work_cases import create_marc
from tests.test_benchmarks import run_benchmark


def test_linked_pairs_are_counted_without_their_links(tmp_path):
    records = [
        create_marc("1", "Tide tables", link="2"),
        create_marc("2", "The tide tables"),
        create_marc("3", "High water", link="4"),
        create_marc("4", "Low water", link="3"),
    ]
    (tmp_path / "records.mrk").write_text("".join(records), encoding="utf-8")
    pressmark.import_files(tmp_path / "catalogue", tmp_path / "records.mrk")
    rows = run_benchmark("works", "links", tmp_path / "catalogue")
    assert (rows["Pressmark"], rows["Title and first author"]) == (["2", "1", "50.0%"], ["2", "0", "0.0%"])
