"""Every claim in an explanation's sentence agrees with its numbers and with the record as it is shown."""

import random
import re

import pytest

from pressmark.records.searched_text import get_searched_text

WORDS = ("amber", "bridge", "cedar", "delta", "ember", "fjord", "grove", "heath")
FIELDS = {
    "title": "title",
    "author's name": "author",
    "authors' names": "author",
    "subject headings": "subject",
    "summary": "abstract",
    "notes": "notes",
    "publication details": "publisher",
}
FIELD = "|".join(FIELDS)
WORD_LIST = r"((?:“\w+”(?:, | and | or )?)+)"


def generate_books(rng):
    def draw_text(max_length):
        return " ".join(
            rng.choices((*WORDS, *(f"filler{number}x" for number in range(12))), k=rng.randint(1, max_length))
        )

    for number in range(30):
        fields = rng.sample(("author", "subject", "abstract", "notes", "publisher"), 2)
        yield {"id": f"r{number}", "title": draw_text(4), **{field: draw_text(3) for field in fields}}


BOOKS = list(generate_books(random.Random(1)))


def get_words(record, *fields):
    return {
        word
        for field in fields or FIELDS.values()
        for text in get_searched_text(record, field)
        for word in text.split()
    }


def parse_words(text):
    return re.findall(r"“(\w+)”", text)


def assert_best_field(explanation, word, field):
    (contribution,) = (contribution for contribution in explanation.shares if contribution.label == word)
    values = {part.field: part.value for part in contribution.fields}
    assert word in get_words(explanation.record, field)
    assert values[field] == max(values.values())


def check_own_claims(explanation, query_terms):
    """Assert what the sentence says of its own record, and return the number of claims."""
    sentence, claims = explanation.sentence, []
    for words, field in re.findall(rf"{WORD_LIST} (?:is|are) in its ({FIELD})", sentence):
        claims += [assert_best_field(explanation, word, FIELDS[field]) for word in parse_words(words)]
    for field in re.findall(rf"(?:both|all three) words are in its ({FIELD})", sentence):
        claims += [assert_best_field(explanation, word, FIELDS[field]) for word in query_terms]
    for words in re.findall(rf"[Ii]t does not have {WORD_LIST}", sentence):
        assert get_words(explanation.record).isdisjoint(parse_words(words))
        claims.append(words)
    for word, count in re.findall(r"“(\w+)” counts most; it is in (\d+) of", sentence):
        values = {
            contribution.label: contribution.value
            for contribution in explanation.shares
            if contribution.label in query_terms
        }
        assert values[word] == max(values.values())
        assert int(count) == sum(word in " ".join(book.values()).split() for book in BOOKS)
    if "close together" in sentence:
        assert any(
            contribution.kind == "phrase" and contribution.value > 0 for contribution in explanation.shares
        )
    return len(claims)


def check_comparison(comparison):
    sentence, differences = comparison.sentence, dict(comparison.differences)
    ahead, behind = comparison.ahead, comparison.behind
    if match := re.search(r"leads .* by ([\d.e-]+), mostly", sentence):
        assert float(match[1]) == pytest.approx(ahead.value - behind.value, rel=0.01)
    if match := re.search(r"mostly because it (?:also )?has “(\w+)”", sentence):
        word_leads = [
            differences[contribution.label] for contribution in ahead.shares if contribution.is_word
        ]
        assert 0 < differences[match[1]] == max(word_leads)
    if match := re.search(rf"has “(\w+)” in its ({FIELD}), and the other (?:does not|only)", sentence):
        assert match[1] in get_words(ahead.record, FIELDS[match[2]]) - get_words(
            behind.record, FIELDS[match[2]]
        )
    if "closer together" in sentence:
        assert differences["words close together"] > sum(differences.get(word, 0) for word in WORDS)
    if swap := comparison.swap:
        assert 1 / 5 <= swap.new_weight / swap.weight <= 5


@pytest.mark.parametrize("seed", range(25))
def test_sentences_agree_with_their_numbers_and_records(catalogue, seed):
    rng = random.Random(seed)
    query_terms = rng.sample(WORDS, rng.randint(2, 3))
    query = " ".join(query_terms)
    page = catalogue.search(query, closest=True, verbatim=query_terms)
    rows = [hit.record for hit in (*page.hits, *page.closest)]
    explanations = [
        catalogue.explain(query, record, closest=True, verbatim=query_terms)
        for record in rows[:4] + rows[-1:]
    ]
    assert sum(check_own_claims(explanation, query_terms) for explanation in explanations) > 0
    for pair in (rows[:2], rows[-2:]):
        check_comparison(catalogue.compare(query, *pair, closest=True, verbatim=query_terms))


def test_a_word_is_placed_in_the_field_that_gave_most(catalogue_of):
    catalogue = catalogue_of(
        [{"id": "a", "title": "Cedar huts", "notes": "Cedar, grove"}, {"id": "b", "title": "Hens"}]
    )
    assert (
        "“cedar” is in its title, and “grove” is in its notes"
        in catalogue.explain("cedar grove", "a").sentence
    )


def test_a_lead_that_comes_from_the_field_is_not_put_down_to_proximity(catalogue_of):
    records = [
        {"id": "a", "title": "On Cedar Grove", "author": "Ann Low"},
        {"id": "b", "title": "On old hens", "author": "Cedar Grove Society"},
    ]
    sentence = catalogue_of(records).compare("cedar grove", "a", "b").sentence
    assert "in its title, and the other only in its author's name" in sentence


def test_why_not_says_where_the_record_shows_a_word_that_is_not_searched(catalogue_of):
    records = [{"id": "a", "title": "Hens", "collection": "Oversize"}, {"id": "b", "title": "Oversize hens"}]
    sentence = catalogue_of(records).explain("oversize hens", "a").sentence
    assert sentence.endswith("It shows “oversize” in its collection, which is not searched as text.")
