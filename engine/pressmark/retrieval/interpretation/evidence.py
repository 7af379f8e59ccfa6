"""What the catalogue says for an interpretation: how many records it matches, and how well."""

import math
from collections.abc import Sequence
from functools import cached_property

from pressmark.analysis.sort_keys import make_title_key
from pressmark.query.ast import AndQuery, PhraseQuery, Query, TermQuery
from pressmark.ranking.base import FieldIds
from pressmark.records.fields import TEXT_FIELDS
from pressmark.retrieval.backend import SearchBackend
from pressmark.retrieval.clauses import (
    PROMINENT_FIELDS,
    Clause,
    ExactForm,
    Intersection,
    KnownItem,
    MatchScope,
    TitleKeys,
    TitleMatch,
    TitleQuery,
)
from pressmark.retrieval.interpretation.candidate import Interpretation, Word, join_words
from pressmark.retrieval.known_item import create_title_query
from pressmark.retrieval.plan import ParsedQuery
from pressmark.retrieval.wording import load_wording

KNOWN_ITEM_COST = 2.0

_ANY_TITLE_MATCH = tuple(TitleMatch)
_MIN_SURPRISAL, _UNKNOWN_WORD_SURPRISAL = 7.0, 26.0
_MAX_SHORT_LENGTH, _MAX_SMALL_WORDS = 2, 5
_MAX_DOUBTFUL_COUNT, _MAX_DOUBTFUL_SHORT_COUNT = 1_000, 20
# By where a record has the words as typed: a constant cost, and one for each word.
_TITLE_PHRASE_COSTS, _PROMINENT_COSTS, _ANYWHERE_COSTS, _STEMMED_COSTS = (
    (3, 1.0),
    (0, 3.5),
    (0, 6.0),
    (4, 6.0),
)


class Evidence:
    """Probes the whole view, whatever the filters, so that a filter never changes the interpretation."""

    def __init__(self, backend: SearchBackend, scope: MatchScope) -> None:
        self.backend, self.scope = backend, scope
        self._counts: dict[Clause, int] = {}
        self._titles: dict[str, TitleQuery | None] = {}

    def count_matches(self, clauses: Sequence[Clause]) -> list[int]:
        """Return the number of matches of each of `clauses`, in one batch for those not counted before."""
        missing = [clause for clause in clauses if clause not in self._counts]
        self._counts.update(zip(missing, self.backend.count_matches(missing, self.scope), strict=True))
        return [self._counts[clause] for clause in clauses]

    def count_records(self, interpretation: Interpretation) -> int:
        """Return the number of records that `interpretation` matches."""
        return self.count_matches([interpretation.query])[0]

    def get_surprisal(self, doc_freq: int) -> float:
        """Return the information in bits of a word that `doc_freq` records have.

        A small catalogue understates it, so it has a lower bound.
        """
        if not doc_freq:
            return _UNKNOWN_WORD_SURPRISAL
        return max(math.log2(self.backend.record_count / doc_freq), _MIN_SURPRISAL)

    def get_title(self, interpretation: Interpretation) -> TitleQuery | None:
        """Return the titles that `interpretation` may stand for."""
        words = interpretation.title_words
        if (text := join_words(words)) not in self._titles:
            parsed = ParsedQuery(AndQuery(tuple(word.clause for word in words)), text, is_free_text=True)
            self._titles[text] = create_title_query(parsed, self.scope)
        return self._titles[text]

    def find_known_item(self, interpretations: Sequence[Interpretation]) -> Interpretation | None:
        """Return the first of `interpretations` that is the title of one of its matches, with any author."""
        titled = [(item, title) for item in interpretations if (title := self.get_title(item))]
        counts = self.backend.count_matches(
            [Intersection((KnownItem(title, _ANY_TITLE_MATCH), item.query)) for item, title in titled],
            self.scope,
        )
        return next((item for (item, _), count in zip(titled, counts, strict=True) if count), None)

    def is_title_phrase(self, words: Sequence[Word]) -> bool:
        """Return whether some title has `words` side by side."""
        return bool(self.count_matches([_create_title_phrase(words)])[0])

    @cached_property
    def title_and_author_scope(self) -> MatchScope:
        """The scope without its other fields."""
        fields = tuple(field for field in self.scope.fields if TEXT_FIELDS[field] in ("title", "author"))
        return self.scope._replace(fields=fields)

    def matches_title_and_author(self, interpretation: Interpretation) -> bool:
        """Return whether the title and authors of some record have all the `title_words`."""
        query = AndQuery(tuple(word.expanded for word in interpretation.title_words))
        return bool(self.backend.count_matches([query], self.title_and_author_scope)[0])

    def is_convincing(self, interpretation: Interpretation, count: int) -> bool:
        """Return whether the `count` matches of `interpretation` leave no reason to look for a mistake.

        Most searches end here, so this reads as little as it can.
        """
        words = interpretation.title_words
        if not count or len(words) == 1:
            return bool(count)
        if len(words) <= _MAX_SHORT_LENGTH:
            return count > _MAX_DOUBTFUL_SHORT_COUNT or bool(self._count_exact_forms(interpretation))
        if count > _MAX_DOUBTFUL_COUNT:
            return True
        content = [word for word in words if not word.is_stop_word]
        if len(content) < len(words) and self.count_matches([_create_near_titles(words)])[0]:
            return False
        return self._has_prominent(content)

    def compute_cost(self, interpretation: Interpretation) -> float:
        """Return the cost of the words of `interpretation`, which has matches, given its best ones."""
        words = interpretation.title_words
        if count := self.count_matches([_create_title_phrase(words)])[0]:
            constant, word_cost = _TITLE_PHRASE_COSTS
        elif count := self._count_prominent(words):
            constant, word_cost = _PROMINENT_COSTS
        elif count := self._count_exact_forms(interpretation):
            constant, word_cost = _ANYWHERE_COSTS
        else:
            (constant, word_cost), count = _STEMMED_COSTS, self.count_records(interpretation)
        return constant + word_cost * len(words) - math.log2(count)

    def _count_exact_forms(self, interpretation: Interpretation) -> int:
        forms = (
            ExactForm(word.clause)
            for word in interpretation.title_words
            if isinstance(word.clause, TermQuery)
        )
        return self.backend.count_matches([Intersection((interpretation.query, *forms))], self.scope)[0]

    @property
    def _prominent_fields(self) -> FieldIds:
        return tuple(field for field in self.scope.fields if field in PROMINENT_FIELDS)

    def _has_prominent(self, words: Sequence[Word]) -> bool:
        """Return whether `_count_prominent` is positive. The words without their variants usually show it."""
        terms = [word.text for word in words if isinstance(word.clause, TermQuery) and not word.clause.field]
        is_plain = 0 < len(terms) == len(words)
        return bool(
            (is_plain and self.backend.probe_cooccurrence([terms], [self._prominent_fields])[0])
            or self._count_prominent(words)
        )

    def _count_prominent(self, words: Sequence[Word]) -> int:
        query = AndQuery(tuple(word.expanded for word in words))
        return self.backend.count_matches([query], MatchScope(self._prominent_fields, stemming=False))[0]


def _create_near_titles(words: Sequence[Word]) -> TitleKeys:
    """Return the titles that are `words` with one stop word omitted or replaced, or one plural changed."""
    keys = [make_title_key(word.text) for word in words]
    small_words = ("", *sorted(load_wording().small_words))
    stop_indexes = [index for index, word in enumerate(words) if word.is_stop_word][:_MAX_SMALL_WORDS]
    titles = list[str]()
    for index, key in enumerate(keys):
        head, tail = "".join(keys[:index]), "".join(keys[index + 1 :])
        others = small_words if index in stop_indexes else (key[:-1] if key.endswith("s") else f"{key}s",)
        titles += [head + other + tail for other in others]
    return TitleKeys(tuple(titles))


def _create_title_phrase(words: Sequence[Word]) -> Query:
    return PhraseQuery(tuple(join_words(words).split()), "title")
