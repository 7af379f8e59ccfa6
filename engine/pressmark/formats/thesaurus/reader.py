"""SKOS thesauri and Solr synonym files, which go to the vocabulary."""

from collections.abc import Iterator
from pathlib import PurePath

from pressmark.formats.io.batches import Batch, create_batch
from pressmark.formats.io.input_file import InputFile
from pressmark.formats.io.options import ReadOptions
from pressmark.formats.thesaurus import skos, synonyms


def recognise_file(file: InputFile) -> bool:
    """Return whether `file` is a SKOS thesaurus or a synonym file."""
    head = file.head_text.encode()
    return skos.is_skos(head) or synonyms.is_synonym_file(head[:30_000], PurePath(file.name).name)


def split_batches(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    """Yield the concepts of `file` as one batch."""
    module = skos if skos.is_skos(file.head_text.encode()) else synonyms
    yield create_batch(*module.read_concepts(file.read_text(), PurePath(file.name).name))
