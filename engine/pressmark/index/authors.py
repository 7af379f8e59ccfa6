"""The authors of a view: each is one person or body, under all the forms of its name that records use."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from pressmark.analysis.name_keys import group_names, select_name_forms
from pressmark.index.doc_values import KEY_SEPARATOR, MAX_NAME_LENGTH, NAME_FORM_COLUMN, make_author_key
from pressmark.index.kernels import bitsets
from pressmark.index.reader import NO_DOCS, IndexReader
from pressmark.util.arrays import Array


class Author(NamedTuple):
    """One of the authors that share a name key."""

    name: str
    """The fullest of `forms`."""
    forms: list[str]
    doc_count: int


def group_forms(forms: Collection[str]) -> dict[str, list[str]]:
    """Return the `forms` of one name key by the fullest name of the author that each belongs to."""
    groups = defaultdict(list)
    for form, fullest in sorted(group_names(forms).items()):
        groups[fullest].append(form)
    return groups


def _find_docs_by_form(reader: IndexReader, name_key: str) -> dict[str, list[Array]]:
    """Return each name with `name_key` that a live doc has, with those docs in one array per segment."""
    prefix, docs_by_form = name_key + KEY_SEPARATOR, defaultdict(list)
    for segment in reader.segments:
        table = segment.get_string_table(NAME_FORM_COLUMN)
        for ordinal in table.find_prefix(prefix):
            if len(docs := segment.filter_live(table.rows[ordinal])):
                docs_by_form[table[ordinal][len(prefix) :]].append(docs.view(np.int32) + segment.doc_base)
    return docs_by_form


def find_docs_by_author(reader: IndexReader, name_key: str) -> dict[str, Array]:
    """Return the fullest name of each author with `name_key`, and its live docs, perhaps repeated."""
    docs_by_form = _find_docs_by_form(reader, name_key)
    return {
        name: np.concatenate([docs for form in forms for docs in docs_by_form[form]])
        for name, forms in group_forms(docs_by_form).items()
    }


def find_docs_by_name(reader: IndexReader, name: str) -> Array:
    """Return the live docs of the author called `name` under any form of the name, perhaps repeated."""
    docs_by_form = _find_docs_by_form(reader, make_author_key(name))
    forms = select_name_forms(name[:MAX_NAME_LENGTH], docs_by_form)
    return np.concatenate([NO_DOCS, *(docs for form in forms for docs in docs_by_form[form])])


def find_authors(reader: IndexReader, name_key: str) -> list[Author]:
    """Return the authors that share `name_key`."""
    docs_by_form, authors = _find_docs_by_form(reader, name_key), []
    for name, forms in group_forms(docs_by_form).items():
        parts = [docs for form in forms for docs in docs_by_form[form]]
        doc_count = sum(map(len, parts))
        if len(forms) > 1:
            doc_count = bitsets.count_bits(reader.create_bitmap(np.concatenate(parts)))
        authors.append(Author(name, forms, doc_count))
    return authors
