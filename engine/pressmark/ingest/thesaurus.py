"""Adds, replaces and deletes the concepts of a catalogue's vocabulary."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from pressmark.index.thesaurus import ThesaurusReader, write_thesaurus
from pressmark.ingest.change_set import ChangeSet
from pressmark.ingest.import_log import ConceptUndo
from pressmark.ingest.safety_checks import SafetyChecks
from pressmark.ingest.transaction import WriteTransaction
from pressmark.records.parse_results import Concept
from pressmark.store.file_deleter import create_unique_name
from pressmark.store.manifest import VOCABULARIES
from pressmark.util.checksums import compute_checksum
from pressmark.util.files import sync_path

type ConceptKey = tuple[str, str]
"""The source and id of a concept."""


def read_concepts(transaction: WriteTransaction) -> dict[ConceptKey, Concept]:
    """Return the concepts of the transaction's vocabulary by key."""
    concepts = ThesaurusReader(transaction.path, *transaction.vocabulary) if transaction.vocabulary else ()
    return {(concept.source, concept.id): concept for concept in concepts}


def write_concepts(transaction: WriteTransaction, concepts: Mapping[ConceptKey, Concept]) -> None:
    """Make `concepts` the transaction's entire vocabulary, indexed under the present text rules."""
    transaction.vocabulary = None
    if concepts:
        path = transaction.path / VOCABULARIES / f"{create_unique_name()}.bin"
        path.parent.mkdir(exist_ok=True)
        write_thesaurus(path, [concepts[key] for key in sorted(concepts)])
        sync_path(path)
        transaction.vocabulary = path.name, compute_checksum(path)


def reindex_concepts(transaction: WriteTransaction) -> None:
    """Write the vocabulary's index again from its concepts."""
    write_concepts(transaction, read_concepts(transaction))


def update_concepts(
    changes: ChangeSet, imported: Sequence[Concept], checks: SafetyChecks | None = None
) -> None:
    """Apply `imported`, which are counted as read already. With `checks`, they are a full export."""
    if not imported:
        return
    concepts, report = read_concepts(changes.transaction), changes.report
    if checks:
        sources, keys = {item.source for item in imported}, {(item.source, item.id) for item in imported}
        of_sources = [concept for concept in concepts.values() if concept.source in sources]
        absent = [replace(item, deleted=True) for item in of_sources if (item.source, item.id) not in keys]
        checks.check_absent(len(absent), len(of_sources), t"vocabulary headings")
        report.read += len(absent)
        imported = [*imported, *absent]
    before = dict(concepts)
    for concept in imported:
        key = concept.source, concept.id
        # A concept's position in its file is not stored.
        old, new = concepts.pop(key, None), None if concept.deleted else replace(concept, source_location="")
        if new:
            concepts[key] = new
        report.skipped += old == new
        report.added += bool(new and not old)
        report.updated += bool(new and old and old != new)
        report.deleted += bool(old and not new)
    if changed_keys := [key for key in before | concepts if before.get(key) != concepts.get(key)]:
        for key in changed_keys:
            changes.undo.append(ConceptUndo(concepts.get(key), before.get(key)))
        write_concepts(changes.transaction, concepts)
