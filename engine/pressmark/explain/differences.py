"""What sets one record's score above another's."""

from collections.abc import Sequence
from typing import NamedTuple

from pressmark.explain.messages import (
    format_field,
    format_forms,
    format_list,
    format_term_match,
    get_best_field,
    restrict_to_field,
)
from pressmark.i18n import tr
from pressmark.records.record import Record
from pressmark.rerank.proximity import PROXIMITY
from pressmark.retrieval.plan import TermKind, quote_term
from pressmark.search.pipeline import SearchResult
from pressmark.search.results import Share

_FIELD_NOUNS = {
    "author": t"list of authors",
    "subject": t"list of subject headings",
    "series": t"series title",
    "notes": t"set of notes",
    "publisher": t"publication statement",
}


class ScoredRecord(NamedTuple):
    """A record whose score is `baseline` plus its `shares`."""

    record: Record
    shares: Sequence[Share]
    baseline: float


def compute_differences(
    result: SearchResult, ahead: ScoredRecord, behind: ScoredRecord
) -> tuple[tuple[str, float], ...]:
    """Return each share's label with its value for `ahead` less that for `behind`, largest first."""
    differences: dict[str, float] = {}
    if ahead.baseline != behind.baseline:
        label = tr(t"length" if result.ranker.additive else t"conditions met")
        differences[label] = ahead.baseline - behind.baseline
    for scored, sign in ((ahead, 1), (behind, -1)):
        for share in scored.shares:
            differences[share.label] = differences.get(share.label, 0) + sign * share.value
    return tuple(sorted(differences.items(), key=lambda difference: -difference[1]))


def _prefer_title_forms(share: Share) -> Share:
    """Return `share` with the forms that decide whether the record has the term as typed."""
    return restrict_to_field(share, "title") if any(item.field == "title" for item in share.fields) else share


def _describe_term_difference(
    ahead: ScoredRecord, behind: ScoredRecord, share_ahead: Share, share_behind: Share, other: str
) -> str:
    """Return why a term that both records have scores more in `ahead`."""
    word, fields_behind = (
        tr(t"the added word ") * share_ahead.added + quote_term(share_ahead.text, share_ahead.kind),
        {item.field: item for item in share_behind.fields},
    )
    only_ahead_has_exact_form = share_ahead.term in set(_prefer_title_forms(share_ahead).forms).difference(
        _prefer_title_forms(share_behind).forms
    )
    if (
        only_ahead_has_exact_form
        and 2 * (share_ahead.as_typed - share_behind.as_typed) > share_ahead.value - share_behind.value
    ):
        where = tr(t" in its title") * (
            set(_prefer_title_forms(share_behind).forms) != set(share_behind.forms)
        )
        forms = format_forms(_prefer_title_forms(share_behind))
        return tr(t"it has {word} as you typed it, and {other} has only {forms}{where}")
    field_ahead = max(
        share_ahead.fields,
        key=lambda item: item.value - (fields_behind[item.field].value if item.field in fields_behind else 0),
    )
    field, field_behind = format_field(field_ahead.field, ahead.record), fields_behind.get(field_ahead.field)
    if not field_behind and any(item.field in fields_behind for item in share_ahead.fields):
        return tr(t"it also has {word} in its {field}, and {other} does not")
    if not field_behind:
        elsewhere = format_list([format_field(item, behind.record) for item in fields_behind])
        return tr(t"it has {word} in its {field}, and {other} only in its {elsewhere}")
    if field_ahead.occurrences > field_behind.occurrences:
        counts = tr(t"{field_ahead.occurrences} times against {field_behind.occurrences}")
        return tr(t"it has {word} more often in its {field} ({counts})")
    # A language model, whose baseline is below zero, measures the whole record and not each field.
    if field_ahead.length < field_behind.length and ahead.baseline >= 0:
        shorter = _FIELD_NOUNS.get(field_ahead.field, field)
        size = t"{field_ahead.length} words" if field_ahead.length > 1 else t"1 word"
        return tr(t"it has {word} in a shorter {shorter} ({size} against {field_behind.length})")
    return tr(t"{word} makes up more of it")


def _find_main_cause(result: SearchResult, ahead: ScoredRecord, behind: ScoredRecord) -> str:
    """Return the label of the share that explains most of the lead.

    The words count together against any other share. Proximity is weighted by field, so it counts with them
    if the word with the greatest lead is in different fields.
    """
    differences = compute_differences(result, ahead, behind)
    shares_ahead, shares_behind = (
        {share.label: share for share in scored.shares} for scored in (ahead, behind)
    )
    word_labels = {share.label for share in (*ahead.shares, *behind.shares) if share.is_word}
    words = [(label, value) for label, value in differences if label in word_labels]
    (largest, lead), word_lead = differences[0], sum(value for _, value in words)
    if largest in word_labels or word_lead <= 0:
        return largest
    best_word = words[0][0]
    fields = {
        get_best_field(shares[best_word]) for shares in (shares_ahead, shares_behind) if best_word in shares
    }
    is_proximity = largest in shares_ahead and shares_ahead[largest].kind == PROXIMITY
    return best_word if word_lead >= lead or (is_proximity and len(fields) > 1) else largest


def describe_main_cause(result: SearchResult, ahead: ScoredRecord, behind: ScoredRecord, other: str) -> str:
    """Return what follows "It leads mostly because". `other` is the name for `behind`."""
    label = _find_main_cause(result, ahead, behind)
    share_ahead, share_behind = (
        {share.label: share for share in scored.shares}.get(label) for scored in (ahead, behind)
    )
    if not share_ahead and share_behind:
        word = quote_term(share_behind.text, share_behind.kind)
        return tr(t"{other} has {word}, which lowers a score under this ranker")
    if not share_ahead:
        return tr(t"it is shorter") if result.ranker.additive else tr(t"it meets more of the conditions")
    if not share_ahead.is_word:
        lexical_stages = result.fused_docs.lexical.top_docs.contributions if result.fused_docs else ()
        for stage in (*result.top_docs.contributions, *lexical_stages):
            if (stage.kind, stage.label) == (share_ahead.kind, label):
                return stage.reason
        reason = next(
            tr(boost.reason)
            for boost in result.plan.boosts
            if (boost.kind, tr(boost.label)) == (share_ahead.kind, label)
        )
        return reason + tr(t" in its title, authors or subjects") * bool(share_behind)
    if share_behind:
        return _describe_term_difference(ahead, behind, share_ahead, share_behind, other)
    if share_ahead.kind == TermKind.CATENATED:
        return tr(t"it has “{share_ahead.text}” written as one word or with a hyphen, and {other} does not")
    field = get_best_field(share_ahead)
    word = tr(t"the added word ") * share_ahead.added + format_term_match(
        restrict_to_field(share_ahead, field)
    )
    return tr(t"it has {word} in its {format_field(field, ahead.record)}, and {other} does not")
