"""Recognise a text that is the name of a person whose works the catalogue has."""

from pressmark.query.ast import AndQuery, PhraseQuery, ProximityQuery, TermQuery
from pressmark.records.fields import TEXT_FIELDS
from pressmark.retrieval.changes import ChangeKind
from pressmark.retrieval.interpretation.candidate import Interpretation, join_words
from pressmark.retrieval.interpretation.evidence import Evidence
from pressmark.retrieval.plan import Person
from pressmark.retrieval.wording import normalize_phrase

_AUTHOR_FIELDS = ((TEXT_FIELDS.index("author"),),)
_MAX_NAME_LENGTH = 4
_MAX_RECORDS_EXAMINED = 3
_MAX_WORK_COUNT = 5_000
"""Words that more records have among their authors name a corporate body."""


def find_person(evidence: Evidence, source: Interpretation) -> Person | None:
    """Return the author whose surname and forenames or initials are the words of `source`, in any order."""
    words, kinds = source.words, {change.kind for change in source.request_changes}
    # "Books about" a person asks for none of that person's own.
    if source.qualifiers or source.omitted or kinds == {ChangeKind.REQUEST}:
        return None
    terms = join_words(words).split()
    if not (1 < len(words) <= _MAX_NAME_LENGTH and "".join(terms).isalpha()):
        return None
    backend, plain_terms = (
        evidence.backend,
        [word.text for word in words if isinstance(word.clause, TermQuery)],
    )
    if plain_terms and backend.probe_cooccurrence([plain_terms], _AUTHOR_FIELDS)[0] is False:
        return None
    scope = evidence.scope._replace(stemming=False)
    forms = [PhraseQuery((term,), "author") for term in sorted(terms, key=len)[-2:]]
    in_authors = AndQuery(tuple(word.restrict_to_field("author").clause for word in words))
    if not 0 < backend.count_matches([in_authors], scope)[0] <= _MAX_WORK_COUNT:
        return None
    works = AndQuery((*in_authors.clauses, ProximityQuery(forms[0], forms[1], _MAX_NAME_LENGTH)))
    for record in backend.find_records(works, scope, _MAX_RECORDS_EXAMINED):
        for contributor in record.contributors:
            if contributor.kind != "person":
                continue
            surname = normalize_phrase(contributor.family).split()[-1:]
            if set(surname) <= set(terms) <= set(normalize_phrase(contributor.name).split()):
                return Person(contributor, works)
    return None
