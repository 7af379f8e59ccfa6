"""Resolve the names in browse lists and completions to authors."""

from collections.abc import Sequence

from pressmark.index.authors import Author
from pressmark.index.doc_values import MAX_NAME_LENGTH, make_author_key
from pressmark.retrieval.backend import TermSource


def resolve_authors(terms: TermSource, names: Sequence[str]) -> list[Author | None]:
    """Return the author that each of `names` is a form of, or None if no live record has that form."""
    name_keys = list(dict.fromkeys(map(make_author_key, names)))
    by_form = {
        form: author
        for authors in terms.find_authors(name_keys)
        for author in authors
        for form in author.forms
    }
    return [by_form.get(name[:MAX_NAME_LENGTH]) for name in names]
