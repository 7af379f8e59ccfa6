"""Random imports, rules, deletions, undos and rollbacks agree with a dictionary, and leak no secret."""

import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import pressmark
from pressmark.catalogue import undo_import
from tests.formats.builders import make_marc
from tests.ingest.library import Library, read_files

SECRET = "zqxsecret"
TITLES = ("Badgers", "Joinery", "Tides", "Orchards")
SHEET_HEADER = "No,Title,Author,Barcode,Collection,Access,Donor,Invoice\n"


class Work(NamedTuple):
    version: int
    is_suppressed: bool
    collection: str
    barcodes: frozenset[str]


def describe_marc(number, version):
    """The content of a MARC record is a function of its number and version."""
    barcodes = frozenset(f"m{number}v{version}c{copy}" for copy in range(2))
    return Work(version, (number + version) % 3 == 0, "Vault" if number % 2 else "Open", barcodes)


def create_marc_part(number, version, barcode):
    """Each copy is exported as a repeat of its record."""
    work = describe_marc(number, version)
    return make_marc(
        *(f"001 {number}", "003 TOWN", f"005 202{version}0101000000.0", f"245 10 $aSerial {number}"),
        *(f"541 0# $a{SECRET}", f"591 ## $a{SECRET}", f"942 ## $n{work.is_suppressed:d}"),
        f"952 ## $aMain$8{work.collection}$p{barcode}$e{SECRET}$x{SECRET}",
        *(f"980 ## $a{SECRET}", f"999 ## $c{number}$d{number}"),
    )


class CatalogueModel(RuleBasedStateMachine):
    """`works` maps each work's title to what the catalogue must hold of it."""

    def __init__(self):
        super().__init__()
        self.directory = Path(tempfile.mkdtemp())
        self.library = Library(self.directory / "library")
        self.works, self.hides_vault, self.snapshots, self.last_import = {}, False, {}, None
        self.hidden_versions = {}
        """The latest version in which each work has ever been hidden."""

    def teardown(self):
        shutil.rmtree(self.directory, ignore_errors=True)

    def read_records(self, view):
        with self.library.open(view) as catalogue:
            return [stored.record for stored in catalogue.records()]

    def get_hidden_titles(self):
        return {
            title
            for title, work in self.works.items()
            if work.is_suppressed or (self.hides_vault and work.collection == "Vault")
        }

    def apply_import(self, content, suffix, works, **options):
        report = self.library.import_content(content, suffix, **options)
        assert report.read == report.added + report.updated + report.deleted + report.skipped
        self.last_import = (report.number, self.works) if works != self.works else None
        self.works = works

    @initialize()
    def create_catalogue(self):
        pressmark.set_access_rules(self.library.path, [])

    @rule(
        versions=st.lists(st.tuples(st.integers(1, 4), st.integers(1, 3)), min_size=1, max_size=5),
        data=st.data(),
    )
    def import_marc(self, versions, data):
        works, parts = dict(self.works), []
        for number, version in versions:
            work, title = describe_marc(number, version), f"Serial {number}"
            # Whether a deleted work returns then depends on its tombstone, which has tests of its own.
            if title not in self.works and version <= self.hidden_versions.get(title, 0):
                continue
            parts += (create_marc_part(number, version, barcode) for barcode in sorted(work.barcodes))
            if title not in works or works[title].version < version:
                works[title] = work
        if parts:
            self.apply_import(b"".join(data.draw(st.permutations(parts))), ".mrc", works)

    @rule(
        rows=st.dictionaries(
            st.sampled_from(TITLES), st.tuples(st.integers(1, 3), st.booleans()), min_size=1
        ),
        data=st.data(),
    )
    def import_sheet(self, rows, data):
        """Two works share each number. The last has none, and each import may bring another copy."""
        works, lines = dict(self.works), []
        for title, (copy, is_suppressed) in rows.items():
            index = TITLES.index(title)
            barcode, collection = f"s{index}c{copy}", "Vault" if index % 2 else "Open"
            number, access = ("1", "1", "1", "")[index], "staff" * is_suppressed
            lines.append(
                f"{number},{title},Writer {title},{barcode},{collection},{access},{SECRET},{SECRET}\n"
            )
            known = works[title].barcodes if title in works else frozenset()
            works[title] = Work(0, is_suppressed, collection, known | {barcode})
        content = SHEET_HEADER + "".join(data.draw(st.permutations(lines)))
        self.apply_import(content, ".csv", works, on_conflict="keep-both")

    @rule()
    def toggle_rule(self):
        self.hides_vault, self.last_import = not self.hides_vault, None
        pressmark.set_access_rules(
            self.library.path, [pressmark.AccessRule("collection", "Vault")] * self.hides_vault
        )

    @precondition(lambda self: self.works)
    @rule(data=st.data())
    def delete_work(self, data):
        title = data.draw(st.sampled_from(sorted(self.works)))
        (record,) = (record for record in self.read_records("staff") if record.title == title)
        report = pressmark.delete_records(self.library.path, [record.id], source=record.source)
        self.last_import = report.number, self.works
        self.works = {key: work for key, work in self.works.items() if key != title}

    @precondition(lambda self: self.last_import)
    @rule()
    def undo_last_import(self):
        (number, self.works), self.last_import = self.last_import, None
        undo_import(self.library.path, number, unhide=True)

    @precondition(lambda self: len(self.snapshots) > 1)
    @rule(data=st.data())
    def roll_back(self, data):
        recent = [number for number in self.snapshots if number > max(self.snapshots) - 3]
        generation, hidden = data.draw(st.sampled_from(recent)), self.get_hidden_titles()
        (self.works, self.hides_vault), self.last_import = self.snapshots[generation], None
        pressmark.roll_back(self.library.path, generation)
        assert {record.title for record in self.read_records("staff")} == set(self.works)
        assert hidden.isdisjoint(record.title for record in self.read_records("public"))
        pressmark.roll_back(self.library.path, generation, unhide=True)

    @rule()
    def publish_and_export(self):
        copy = self.library.create_sibling("published")
        pressmark.publish(self.library.path, copy.path)
        assert copy.read_records().keys() == self.library.read_records().keys()
        read_contents = [*read_files(copy.path).values(), repr(copy.read_records("staff")).encode()]
        with self.library.open() as catalogue:
            for suffix in (".mrc", ".xml", ".jsonl", ".csv", ".ris", ".bib"):
                path = self.directory / f"export{suffix}"
                pressmark.export(catalogue.records(), path)
                read_contents.append(path.read_bytes())
        assert not any(SECRET.encode() in content for content in read_contents)

    @invariant()
    def no_work_is_lost(self):
        actual = sorted((record.title, sorted(record.barcode)) for record in self.read_records("staff"))
        assert actual == sorted((title, sorted(work.barcodes)) for title, work in self.works.items())
        with self.library.open() as catalogue:
            self.snapshots[catalogue.generation] = self.works, self.hides_vault
        for title in self.get_hidden_titles():
            self.hidden_versions[title] = max(self.hidden_versions.get(title, 0), self.works[title].version)

    @invariant()
    def no_secret_is_public(self):
        with self.library.open() as catalogue:
            stored = list(catalogue.records())
            assert {item.record.title for item in stored} == self.works.keys() - self.get_hidden_titles()
            assert catalogue.search(f"{SECRET} OR {SECRET[:5]}*").total == 0
            results = [stored, catalogue.complete(SECRET[:3]), catalogue.spellings(SECRET[:-1])]
            results += [catalogue.search(""), *(catalogue.marc(item.record) for item in stored)]
            results += (catalogue.browse(field) for field in ("author", "subject", "title"))
        assert SECRET not in repr(results)


class TestCatalogueModel(CatalogueModel.TestCase):
    settings = settings(max_examples=8, stateful_step_count=12)
