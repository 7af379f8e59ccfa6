"""Sentences that say why a record has its rank."""

from collections.abc import Sequence
from dataclasses import replace
from string.templatelib import Template

import numpy as np

from pressmark.analysis.highlighter import highlight
from pressmark.analysis.stop_words import STOP_WORDS
from pressmark.i18n import tr
from pressmark.query.ast import MATCH_ALL, CompoundQuery, NotQuery, PhraseQuery, Query, TermQuery
from pressmark.query.builders import TextQuery, iter_leaves
from pressmark.query.printer import describe, format_terms, get_field_name
from pressmark.records.record import Record
from pressmark.rerank.proximity import PROXIMITY
from pressmark.retrieval.plan import BoostClause, BoostKind, Variant, quote_term, remove_boost
from pressmark.search.pipeline import SearchResult
from pressmark.search.results import Share

_FIELD_NAMES = {
    "author": t"list of contributors",
    "publisher": t"publication details",
    "subject": t"subject headings",
    "abstract": t"summary",
    "fulltext": t"full text",
}
_SORT_ORDER_NAMES = {"relevance": t"id", "year": t"year, oldest first", "-year": t"year, newest first"}
_ORDINALS = (
    t"First",
    t"Second",
    t"Third",
    t"Fourth",
    t"Fifth",
    t"Sixth",
    t"Seventh",
    t"Eighth",
    t"Ninth",
    t"Tenth",
)
_COUNT_PHRASES = {2: t"both", 3: t"all three", 4: t"all four", 5: t"all five", 6: t"all six"}
_RARE_FRACTION = 0.005
_MAX_LIST_LENGTH = 5
_MAX_TITLE_LENGTH = 60


def format_list(items: Sequence[str], conjunction: Template = t"and") -> str:
    """Return `items` as "a, b and c", counting those past the fourth if there are more than five."""
    if len(items) > _MAX_LIST_LENGTH:
        items = [*items[: _MAX_LIST_LENGTH - 1], tr(t"{len(items) - _MAX_LIST_LENGTH + 1} more")]
    return f"{', '.join(items[:-1])} {tr(conjunction)} {items[-1]}" if len(items) > 1 else "".join(items)


def capitalize_first(text: str) -> str:
    """Return `text` with its first character in upper case and the rest unchanged."""
    return text[:1].upper() + text[1:]


def format_clause(clause: Query) -> str:
    """Return `clause` as a noun phrase."""
    if isinstance(clause, NotQuery):
        return tr(t"the exclusion of {format_clause(clause.clause)}")
    if not isinstance(clause, TextQuery):
        return f"[{describe(clause).removesuffix(tr(t', in all fields'))}]"
    kind = ""
    if isinstance(clause, PhraseQuery):
        kind = (
            tr(t"the whole heading ")
            if clause.at_end
            else tr(t"a heading that begins ")
            if clause.at_start
            else tr(t"the phrase ")
        )
    return f"{kind}“{format_terms(clause)}”" + tr(t" (in {clause.field})") * bool(clause.field)


def format_title(record: Record) -> str:
    """Return the shortened title of `record` in quotation marks, or its id if it has none."""
    title = record.title
    if len(title) > _MAX_TITLE_LENGTH:
        title = title[:_MAX_TITLE_LENGTH].rsplit(" ", 1)[0].rstrip(" ,;:") + "…"
    return f"“{title}”" if title else tr(t"record {record.id}")


def format_rank(rank: int) -> str:
    """Return "First" to "Tenth", and then "Number 11"."""
    return tr(_ORDINALS[rank - 1]) if rank <= len(_ORDINALS) else tr(t"Number {rank:,}")


def format_tie_order(first: Record, second: Record) -> str:
    """Return what follows "in order of" for two records with equal scores."""
    years = {record.years and record.years[0] for record in (first, second)}
    return format_sort_order("-year") if len(years) > 1 else format_sort_order("relevance")


def format_sort_order(sort: str) -> str:
    """Return what follows "in order of" for the sort key `sort`."""
    sort = sort.partition(":")[0]
    name = format_sort_key(sort)
    return tr(_SORT_ORDER_NAMES.get(sort) or (t"{name}, reversed" if sort.startswith("-") else name))


def format_sort_key(sort: str) -> str:
    """Return the name of the value that the sort key `sort` orders by."""
    return get_field_name(sort.partition(":")[0].removeprefix("-")).replace("_", " ")


def format_field(field: str, record: Record) -> str:
    """Return the name of `field` in `record` that follows "its"."""
    if field == "author" and record.author:
        return tr(t"authors' names") if len(record.author) > 1 else tr(t"author's name")
    return tr(_FIELD_NAMES.get(field) or get_field_name(field))


def format_forms(share: Share) -> str:
    """Return the record's forms of the term of `share`, quoted."""
    return format_list([f"“{form}”" for form in sorted(share.forms)])


def format_term_match(share: Share) -> str:
    """Return the term of `share`, and the record's forms of it if they differ."""
    if share.term in share.forms:
        return f"“{share.term}”"
    return tr(t"“{share.term}” (as {format_forms(share)})")


def restrict_to_field(share: Share, field: str) -> Share:
    """Return `share` with only the forms that `field` has."""
    return replace(share, forms=next(item.forms for item in share.fields if item.field == field))


def get_best_field(share: Share) -> str:
    """Return the field whose occurrences make up most of the term's `share`."""
    return max(share.fields, key=lambda item: abs(item.value)).field


def describe_changes(result: SearchResult) -> list[str]:
    """Return a sentence on how the search differs from the typed text, if it does."""
    labels = [change.label[0].lower() + change.label[1:] for change in result.plan.changes]
    return [tr(t"The search is {format_list(labels)}.")] if labels else []


def join_statements(statements: Sequence[str]) -> str:
    """Return `statements` as one, with a comma before the last conjunction."""
    return (
        tr(t"{', '.join(statements[:-1])}, and {statements[-1]}")
        if len(statements) > 1
        else "".join(statements)
    )


def _group_by_field(words: Sequence[Share]) -> dict[str, list[Share]]:
    """Assign each term to the field that gave it most."""
    groups: dict[str, list[Share]] = {}
    for share in words:
        if share.fields:
            groups.setdefault(get_best_field(share), []).append(share)
    return groups


def _describe_fields(words: Sequence[Share], record: Record, has_all_terms: bool) -> list[str]:
    """Return statements on which fields of `record` have `words`."""
    groups = {
        format_field(field, record): [restrict_to_field(share, field) for share in shares]
        for field, shares in _group_by_field(words).items()
    }
    if has_all_terms and len(groups) == 1 < len(words):
        altered = [share for share in next(iter(groups.values())) if share.term not in share.forms]
        forms = format_list([tr(t"“{share.term}” as {format_forms(share)}") for share in altered])
        count = _COUNT_PHRASES.get(len(words), t"all {len(words)}")
        return [tr(t"{count} words are in its {next(iter(groups))}") + f" ({forms})" * bool(forms)]
    return [
        tr(
            t"{format_list(list(map(format_term_match, shares)))}"
            t" {t'is' if len(shares) == 1 else t'are'} in its {field}"
        )
        for field, shares in groups.items()
    ]


def _merge_compound(result: SearchResult, compound: CompoundQuery, parts: Sequence[Share]) -> Share:
    """Return one share for `compound` as it was typed, in the fields that have all its `parts`."""
    spans = highlight(result.plan.parsed.text, [compound.catenated])
    text = result.plan.parsed.text[slice(*spans[0][:2])].lower() if spans else format_terms(compound)
    shared = set.intersection(*({item.field for item in part.fields} for part in parts))
    fields = tuple(
        replace(item, forms=(text,)) for item in parts[0].fields if item.field in shared or not shared
    )
    value = sum(part.value for part in parts)
    return Share(
        text, value, records=result.count_matches([compound])[0], forms=(text,), fields=fields, text=text
    )


def _get_typed_shares(result: SearchResult, shares: Sequence[Share]) -> dict[Query, Share | None]:
    """Return each typed term with its share, or None if the record lacks it."""
    by_label, terms_by_query = (
        {share.label: share for share in shares if share.is_word},
        result.ranker.terms_by_query,
    )
    words: dict[Query, Share | None] = {
        query_leaf: by_label.get(terms_by_query[query_leaf].label) for query_leaf in result.plan.typed_leaves
    }
    typed_shares = dict(words)
    for query_leaf in (
        query_leaf
        for query_leaf in iter_leaves(result.plan.parsed.query)
        if isinstance(query_leaf, CompoundQuery)
    ):
        closed, parts = (
            TermQuery(query_leaf.catenated, query_leaf.field),
            [TermQuery(part, query_leaf.field) for part in query_leaf.parts],
        )
        part_shares = [share for part in parts if (share := words.get(part))]
        if len(part_shares) == len(parts) or words.get(closed):
            typed_shares = {word: share for word, share in typed_shares.items() if word not in parts}
            typed_shares[closed] = (
                _merge_compound(result, query_leaf, part_shares)
                if len(part_shares) == len(parts)
                else words[closed]
            )
        else:
            typed_shares.pop(closed, None)
    return typed_shares


def _find_matched_variants(result: SearchResult, shares: Sequence[Share]) -> list[Variant]:
    """Return the variants that contribute to `shares`."""
    labels, terms_by_query = {share.label for share in shares}, result.ranker.terms_by_query
    return [
        item
        for item in result.plan.variants
        if (terms_by_query[item.clause].label if item.is_scored else item.label) in labels
    ]


def _describe_best_term(result: SearchResult, words: Sequence[Share]) -> list[str]:
    """Return a sentence on the term that contributes most, if one stands out."""
    records, sentences = result.ranker.collection.doc_count, []
    best = max(words, key=lambda share: share.value)
    frequency = tr(t"{best.records:,} of {records:,} records")
    if best.value > 0 and best.records <= _RARE_FRACTION * records:
        sentences.append(tr(t"“{best.term}” is rare ({frequency}), so it counts for much."))
    elif best.value > 0 and sum(share.value == best.value for share in words) == 1 < len(words):
        sentences.append(tr(t"Of the words, “{best.term}” counts most; it is in {frequency}."))
    return sentences


def _format_position(result: SearchResult, rank: int) -> str:
    if result.plan.excluded:
        return (
            tr(t"{format_rank(rank)} of the {result.total_hits:,} closest others")
            if result.total_hits > 1
            else tr(t"The only other that is close")
        )
    return (
        tr(t"{format_rank(rank)} of {result.total_hits:,}")
        if result.total_hits > 1
        else tr(t"The only record found")
    )


def describe_dense_match(result: SearchResult, rank: int) -> str:
    """Return the sentence for a match at `rank` that only dense retrieval found."""
    order = tr(t", in order of {format_sort_order(result.request.sort)}") * (
        result.request.sort != "relevance" and result.total_hits > 1
    )
    return tr(
        t"{_format_position(result, rank)}{order}: found by meaning alone, and not by any of your words."
    )


def describe_match(
    result: SearchResult,
    record: Record,
    doc_id: int,
    rank: int,
    is_sole_first: bool,
    shares: Sequence[Share],
    boosts: Sequence[BoostClause],
) -> str:
    """Return the sentences for `record` at `rank`, from its `shares` and the `boosts` that it earns."""
    typed_shares, variants = _get_typed_shares(result, shares), _find_matched_variants(result, shares)
    words, missing_terms = (
        [share for share in typed_shares.values() if share],
        [word for word in typed_shares if not typed_shares[word]],
    )
    if missing_terms or len(_group_by_field(words)) > 1:
        words = [share for share in words if share.term not in STOP_WORDS] or words * (not variants)
    is_known_item = any(boost.kind is BoostKind.TITLE for boost in boosts)
    reasons = (
        []
        if is_known_item
        else _describe_fields(words, record, has_all_terms=len(words) == len(typed_shares))
    )
    reasons += [tr(boost.reason) for boost in boosts if boost.reason]
    for variant in variants:
        if variant.is_scored and not set(missing_terms).isdisjoint(map(remove_boost, variant.replaced_words)):
            reasons.append(tr(t"it has {variant.label}"))
    if result.plan.changes and not result.matches_doc(result.plan.expanded_query, doc_id):
        reasons += [tr(t"it has every word as you typed it")] * (
            not is_known_item and not result.plan.is_relaxed
        )
    if added := [format_term_match(share) for share in shares if share.added]:
        terms = format_list(added)
        reasons.append(
            tr(t"it has the added words {terms}" if len(added) > 1 else t"it has the added word {terms}")
        )
    reason_text = join_statements(reasons) or tr(t"it meets the conditions of the search")
    position = _format_position(result, rank)
    is_nearest = result.plan.is_relaxed and not result.plan.excluded
    sentences = [tr(t"No record has every word, so the nearest are shown.")] * is_nearest
    order = tr(t", in order of {format_sort_order(result.request.sort)}") * (result.total_hits > 1)
    if result.plan.parsed.query == MATCH_ALL and not result.top_docs.scorer.is_ranked:
        sentences.append(tr(t"{position}{order}. Nothing is scored, since the search asks for no words."))
    elif result.request.sort != "relevance" or not result.top_docs.scorer.is_ranked:
        sentences.append(tr(t"{position}{order}. It is found because {reason_text}."))
    else:
        sentences.append(
            tr(t"First because {reason_text}.") if is_sole_first else f"{position}: {reason_text}."
        )
        sentences += _describe_best_term(result, words) if words and not is_known_item else []
        if not is_known_item and any(share.kind == PROXIMITY for share in shares):
            sentences.append(tr(t"It gains from having your words close together."))
        if negative_terms := [quote_term(share.text, share.kind) for share in shares if share.value < 0]:
            sentences.append(tr(t"Having {format_list(negative_terms)} lowers its score under this ranker."))
    variants += [item for item in result.plan.parsed.qualifiers if result.matches_doc(item.clause, doc_id)]
    replaced = {remove_boost(word) for variant in variants for word in variant.replaced_words}
    unmatched = [word for word in missing_terms if word not in replaced and isinstance(word, TextQuery)]
    names = [format_clause(word) for word in unmatched if format_terms(word) not in STOP_WORDS]
    if result.plan.optional_words:
        names = [f"“{text}”" for text in result.find_missing_words(np.array([doc_id], np.int32))[0]]
    if names and (result.plan.optional_words or not is_known_item):
        sentences.append(tr(t"It does not have {format_list(names, t'or')}."))
    # For one of the closest others, the reason why it is no match has said what was changed.
    return " ".join([*sentences, *describe_changes(result) * (not result.plan.excluded)])
