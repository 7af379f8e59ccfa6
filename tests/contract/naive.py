"""A second search engine, written from the formulas alone, with no index and none of the first one's code.

Each quantity is an array with one element per record. Records are dicts, as in a JSON Lines file, and
their text is lower-case words with spaces between them.
"""

import math
import re
from collections import Counter, defaultdict
from functools import cache
from itertools import chain, product

import numpy as np

from tests.contract.queries import Exists, Group, Near, Not, Phrase, Word, Years

FIELDS = ("title", "author", "subject", "series", "abstract", "notes", "publisher", "fulltext")
STEM_CLASSES = (
    ("map", "maps", "mapping"),
    ("soil", "soils"),
    ("survey", "surveys", "surveyed"),
    ("river", "rivers"),
)
"""The only words in the tests' records that share a stem."""


def get_values(record, name):
    if name == "decade":
        return [str(record["year"] // 10 * 10)] if "year" in record else []
    value = record.get(name, [])
    return value if isinstance(value, list) else [str(value)]


def get_searched_values(record, name):
    """Return the values of the text field `name`. The year is searched with the publisher."""
    return get_values(record, name) + (get_values(record, "year") if name == "publisher" else [])


class NaiveIndex:
    """The records that a view holds, in order of id and then source."""

    def __init__(self, records):
        self.records = sorted(records, key=lambda record: (record["id"], record["source"]))
        self.size = len(self.records)
        self.doc_ids = {
            (record["id"], record["source"]): doc_id for doc_id, record in enumerate(self.records)
        }
        self.text = {
            name: [[value.split() for value in get_searched_values(record, name)] for record in self.records]
            for name in FIELDS
        }
        self.counts = {name: [Counter(chain(*item)) for item in self.text[name]] for name in FIELDS}
        self.vocabulary = {word for name in FIELDS for counts in self.counts[name] for word in counts}
        self.lengths = {
            name: np.array([item.total() for item in self.counts[name]], float) for name in FIELDS
        }
        self.norms = {
            name: np.array(
                [math.hypot(*sorted(1 + math.log(tf) for tf in item.values())) for item in self.counts[name]]
            )
            for name in FIELDS
        }
        self.tf = cache(self._count_terms)
        self.column = cache(lambda name: [get_values(record, name) for record in self.records])

    def _count_terms(self, forms, name):
        return np.array(
            [sum(map(item.get, forms.intersection(item))) if item else 0 for item in self.counts[name]], float
        )

    def expand_word(self, text, stemming):
        if "*" in text or "?" in text:
            pattern = re.compile(text.replace("?", ".?").replace("*", ".*"))
            return frozenset(filter(pattern.fullmatch, self.vocabulary))
        return frozenset(next((item for item in STEM_CLASSES if stemming and text in item), [text]))

    def match_filters(self, filters):
        is_passing = np.ones(self.size, bool)
        for name, expected in filters.items():
            if isinstance(expected, tuple):
                expected = map(str, range(expected[0] or 0, (expected[1] or 3000) + 1))
            expected = set(expected)
            has_value = np.array(
                [not expected.isdisjoint(item) for item in self.column(name.lstrip("-"))], bool
            )
            is_passing &= ~has_value if name.startswith("-") else has_value
        return is_passing

    def count_facet(self, name, is_match):
        column = self.column(name)
        return Counter(value for doc_id in np.flatnonzero(is_match).tolist() for value in column[doc_id])


def divide_or_zero(numerator, denominator):
    """Return `numerator` / `denominator`, or 0 where `denominator` is 0."""
    return np.divide(
        numerator,
        denominator,
        out=np.zeros(np.broadcast(numerator, denominator).shape),
        where=np.asarray(denominator) != 0,
    )


class Term:
    """A query word's counts, in the fields that it is searched in."""

    def __init__(self, naive_index, word, search):
        self.naive_index, self.word, self.boost = naive_index, word, word.boost
        weights = dict.fromkeys(FIELDS, 1) | search.weights
        self.weights = {word.field: weights[word.field] or 1} if word.field else weights
        self.weights = {name: weight for name, weight in self.weights.items() if weight}
        # The words of an author's name are not stemmed.
        self.forms = {
            name: naive_index.expand_word(word.text, search.stemming and name != "author") for name in FIELDS
        }
        self.tfs = {name: naive_index.tf(self.forms[name], name) for name in self.weights}
        self.present = self.sum_weighted(self.tfs) > 0
        self.df = int(self.present.sum())

    def sum_weighted(self, by_field, names=FIELDS):
        parts = (weight * by_field[name] for name, weight in self.weights.items() if name in names)
        return sum(parts, np.zeros(self.naive_index.size))

    @property
    def idf(self):
        return math.log(1 + (self.naive_index.size - self.df + 0.5) / (self.df + 0.5))

    def compute_log_likelihood(self, smoothed):
        """The description and the full text are smoothed apart, and mixed by the weights of their fields."""
        nonempty_weights = {
            name: weight for name, weight in self.weights.items() if self.naive_index.lengths[name].any()
        }
        probability = 0
        for names in filter(
            None, (nonempty_weights.keys() - {"fulltext"}, nonempty_weights.keys() & {"fulltext"})
        ):
            tf, length = (
                self.sum_weighted(self.tfs, names),
                self.sum_weighted(self.naive_index.lengths, names),
            )
            field_fraction = sum(nonempty_weights[name] for name in names) / sum(nonempty_weights.values())
            probability += field_fraction * smoothed(tf, length, tf.sum() / length.sum())
        return self.boost * np.log(probability)

    def compute_saturation(self, k1, b):
        normalised = {}
        for name, tf in self.tfs.items():
            length = self.naive_index.lengths[name]
            average = divide_or_zero(length.sum(), np.count_nonzero(length))
            normalised[name] = divide_or_zero(tf, 1 - b + b * divide_or_zero(length, average))
        x = self.sum_weighted(normalised)
        return divide_or_zero(x, k1 + x)


def list_words(query, include_negated=False):
    match query:
        case Word():
            return [query]
        case Phrase():
            return [Word(text, query.field, query.boost) for text in query.words]
        case Near():
            return list_words(query.left) + list_words(query.right)
        case Group():
            return [word for clause in query.clauses for word in list_words(clause, include_negated)]
        case Not() if include_negated:
            return list_words(query.clause, include_negated)
    return []


class NaiveSearch:
    """The terms and matches of one search in one index."""

    def __init__(self, naive_index, search):
        self.naive_index, self.search, self.query = naive_index, search, search.query
        self.term = cache(lambda word: Term(naive_index, word, search))
        self.terms = list(map(self.term, list_words(search.query)))
        self.known_terms = [term for term in self.terms if term.df]

    def sum_scores(self, scores):
        return sum(scores, np.zeros(self.naive_index.size))

    def matches(self, query):
        match query:
            case Word():
                return self.term(query).present
            case Years(first, last):
                return self.naive_index.match_filters({"year": (first, last)})
            case Exists(field):
                return np.array([bool(item) for item in self.naive_index.column(field)], bool)
            case Not(clause):
                return ~self.matches(clause)
            case Group("AND", clauses):
                return self.sum_scores(map(self.matches, clauses)) == len(clauses)
            case Group("OR", clauses):
                return self.sum_scores(map(self.matches, clauses)) > 0
        terms = list(map(self.term, list_words(query)))
        is_match = self.sum_scores(term.present for term in terms) == len(terms)
        finders = {name: self._create_span_finder(query, name) for name in terms[0].weights}
        for doc_id in np.flatnonzero(is_match):
            is_match[doc_id] = any(
                find_spans(value)
                for name, find_spans in finders.items()
                for value in self.naive_index.text[name][doc_id]
            )
        return is_match

    def _create_span_finder(self, query, field):
        """Return a function from the words of one value of `field` to the (start, end) of each match."""
        if isinstance(query, Near):
            left, right = (
                self._create_span_finder(query.left, field),
                self._create_span_finder(query.right, field),
            )
            return lambda words: [
                (min(a, c), max(b, d))
                for (a, b), (c, d) in product(left(words), right(words))
                if 0 <= max(c - b, a - d) <= query.distance
            ]
        if isinstance(query, Word):
            position_forms, anchor = [self.term(query).forms[field]], ""
        else:
            position_forms, anchor = (
                [self.naive_index.expand_word(text, stemming=False) for text in query.words],
                query.anchor,
            )
        return lambda words: [
            (start, start + len(position_forms))
            for start in range(len(words) - len(position_forms) + 1)
            if all(words[start + step] in forms for step, forms in enumerate(position_forms))
            and not (anchor and start)
            and not (anchor == "=" and len(words) > len(position_forms))
        ]


def bm25(naive_search, k1, b):
    return naive_search.sum_scores(
        term.boost * term.idf * (k1 + 1) * term.compute_saturation(k1, b) for term in naive_search.terms
    )


def dirichlet(naive_search, mu):
    def smoothed(tf, length, in_collection):
        return (tf + mu * in_collection) / (length + mu)

    return naive_search.sum_scores(term.compute_log_likelihood(smoothed) for term in naive_search.known_terms)


def jelinek_mercer(naive_search, **params):
    def smoothed(tf, length, in_collection):
        return params["lambda"] * divide_or_zero(tf, length) + (1 - params["lambda"]) * in_collection

    return naive_search.sum_scores(term.compute_log_likelihood(smoothed) for term in naive_search.known_terms)


def boolean(naive_search):
    return np.ones(naive_search.naive_index.size)


def bim(naive_search):
    size = naive_search.naive_index.size
    return naive_search.sum_scores(
        term.boost * term.present * math.log((size - term.df + 0.5) / (term.df + 0.5))
        for term in naive_search.terms
    )


def tfidf(naive_search):
    naive_index, repeats = naive_search.naive_index, defaultdict(list)
    for term in naive_search.known_terms:
        repeats[term.word.text, term.word.field].append(term)
    query = {
        same[0]: (1 + math.log(len(same)))
        * np.mean([item.boost for item in same])
        * math.log(naive_index.size / same[0].df)
        for same in repeats.values()
    }
    weights = dict.fromkeys(FIELDS, 1) | naive_search.search.weights
    for term in naive_search.terms:
        weights |= term.weights
    products = naive_search.sum_scores(
        weight
        * term.sum_weighted(
            {
                name: divide_or_zero((tf > 0) + np.log(tf.clip(1)), naive_index.norms[name])
                for name, tf in term.tfs.items()
            }
        )
        for term, weight in query.items()
    )
    return divide_or_zero(products, math.hypot(*query.values()) * sum(weights.values()))


def _is_filter(clause):
    return (
        all(map(_is_filter, clause.clauses))
        if isinstance(clause, Group)
        else isinstance(clause, Not | Years | Exists)
    )


def _split_filters(query):
    clauses = query.clauses if isinstance(query, Group) and query.operator == "AND" else (query,)
    strict = tuple(filter(_is_filter, clauses))
    return Group("AND", strict), Group("AND", tuple(item for item in clauses if item not in strict))


def pnorm(naive_search, p, k1, b):
    _, soft = _split_filters(naive_search.query)
    terms = map(naive_search.term, list_words(naive_search.query, include_negated=True))
    largest = max((term.idf for term in terms if term.df), default=1)

    def mean(clauses, degree_of):
        weights = [getattr(clause, "boost", 1) for clause in clauses]
        powers = naive_search.sum_scores(
            (weight * degree_of(clause)) ** p for clause, weight in zip(clauses, weights, strict=True)
        )
        return (powers / sum(weight**p for weight in weights)) ** (1 / p)

    def degree(query):
        match query:
            case Word():
                return (
                    naive_search.term(query).compute_saturation(k1, b)
                    * naive_search.term(query).idf
                    / largest
                )
            case Years() | Exists():
                return naive_search.matches(query) * 1.0
            case Not(clause):
                return 1 - degree(clause)
            case Group("OR", clauses):
                return mean(clauses, degree)
            case Group("AND", clauses):
                return 1 - mean(clauses, lambda clause: 1 - degree(clause))
        return naive_search.matches(query) * degree(Group("AND", tuple(list_words(query))))

    return degree(soft) if soft.clauses else boolean(naive_search)


def _list_positive_leaves(query):
    if isinstance(query, Group):
        return [leaf for clause in query.clauses for leaf in _list_positive_leaves(clause)]
    return [] if _is_filter(query) else [query]


def find_matches(ranker, naive_search):
    """Before filters. For p-norm, any word or phrase that is not negated will do."""
    if ranker != "pnorm" or not naive_search.terms:
        return naive_search.matches(naive_search.query)
    strict, soft = _split_filters(naive_search.query)
    return naive_search.matches(strict) & naive_search.matches(
        Group("OR", tuple(_list_positive_leaves(soft)))
    )


SCORERS = {
    "bm25": bm25,
    "lm-dirichlet": dirichlet,
    "lm-jm": jelinek_mercer,
    "boolean": boolean,
    "pnorm": pnorm,
    "tfidf": tfidf,
    "bim": bim,
}
