"""Remove the wording around a request: "do you have", "books by", "in order", "please"."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pressmark.analysis.stop_words import QUERY_STOP_WORDS
from pressmark.retrieval.changes import ChangeKind, QueryChange
from pressmark.retrieval.interpretation.candidate import Interpretation, Word, join_words
from pressmark.retrieval.interpretation.evidence import Evidence
from pressmark.retrieval.wording import MAX_PHRASE_LENGTH, Wording, load_wording

_MAX_CUTS = 8
_MAX_WORDS_PROBED_FIRST = 16


class _Opening(NamedTuple):
    """Where the wording before the subject of a request may end, as numbers of words."""

    cuts: list[int]
    """Ascending. A title may begin with "the book", so every one is tried."""
    likeliest: int
    is_strong: bool
    """The wording is unlikely to be anything else."""


def _match_start(words: Sequence[Word], phrases: Container[str]) -> int:
    """Return the length of the longest of `phrases` that begins `words` and leaves one, or else 0."""
    for length in range(min(MAX_PHRASE_LENGTH, len(words) - 1), 0, -1):
        if join_words(words[:length]) in phrases and not any(word.is_verbatim for word in words[:length]):
            return length
    return 0


def _match_end(words: Sequence[Word], phrases: Container[str]) -> int:
    """Return the length of the longest of `phrases` that ends `words` and leaves one, or else 0."""
    for length in range(min(MAX_PHRASE_LENGTH, len(words) - 1), 0, -1):
        if join_words(words[-length:]) in phrases and not any(word.is_verbatim for word in words[-length:]):
            return length
    return 0


def _find_opening(words: Sequence[Word], wording: Wording) -> _Opening:
    """Scan the run of listed phrases and fillers that begins `words`. It counts from its first phrase on."""
    cuts, index, likeliest, is_strong = list[int](), 0, 0, False
    while index < len(words) - 1 and not words[index].is_verbatim:
        text = words[index].text
        if length := _match_start(words[index:], wording.openings):
            is_strong = True
        elif not cuts:
            length = _match_start(words[index:], wording.weak_openings)
        is_boundary = text in wording.small_words or text in wording.connectives
        if not (length or is_boundary or text in wording.fillers or text in QUERY_STOP_WORDS):
            break
        if length or cuts:
            # "The book" may also end after "the".
            cuts += range(index + 1, index + (length or 1) + 1) if cuts else [index + length]
            likeliest = cuts[-1] if length or is_boundary else likeliest
        index += length or 1
    return _Opening(cuts[-_MAX_CUTS:], likeliest, is_strong)


def _find_closing_stops(words: Sequence[Word], wording: Wording) -> list[int]:
    """Return the lengths of `words` with none of its closing phrases removed, then one, and so on."""
    stops = [len(words)]
    while length := _match_end(words[: stops[-1]], wording.closings):
        stops.append(stops[-1] - length)
    return stops


def _keep_words(source: Interpretation, start: int, stop: int) -> Interpretation:
    ignored = filter(None, (source.words[:start], source.words[stop:]))
    changes = (QueryChange(ChangeKind.REQUEST, join_words(words)) for words in ignored)
    return replace(
        source, words=source.words[start:stop], request_changes=(*source.request_changes, *changes)
    )


def _restrict_to_field(source: Interpretation, field: str, wording: Wording) -> Interpretation:
    words = [word for word in source.words if word.text not in wording.small_words] or source.words
    return replace(source, words=tuple(word.restrict_to_field(field) for word in words))


def _interpret_order(evidence: Evidence, typed: Interpretation, wording: Wording) -> Interpretation | None:
    """Return "Discworld series in order" as that series in series order, if there is such a series."""
    if not (length := _match_end(typed.words, wording.order_phrases)):
        return None
    change = QueryChange(ChangeKind.ORDER, join_words(typed.words[-length:]))
    rest = replace(typed, words=typed.words[:-length], request_changes=(change,), sort="series")
    stop = _find_closing_stops(rest.words, wording)[-1]
    rest = _keep_words(rest, _find_opening(rest.words[:stop], wording).likeliest, stop)
    in_series = _restrict_to_field(rest, "series", wording)
    return next(filter(evidence.count_records, (in_series, rest)), None)


def _interpret_subject(
    evidence: Evidence, request: Interpretation, last_ignored: str, wording: Wording
) -> Interpretation:
    """Return what follows a request's opening as an author, or else without its small words."""
    if last_ignored in wording.author_markers and not any(word.is_verbatim for word in request.words):
        by_author = _restrict_to_field(request, "author", wording)
        if evidence.count_records(by_author):
            change = QueryChange(ChangeKind.AUTHOR, join_words(by_author.words))
            return replace(by_author, request_changes=(*request.request_changes, change))
    small = [word for word in request.words if word.text in wording.small_words and not word.is_verbatim]
    if not 0 < len(small) < len(request.words):
        return request
    subject = replace(
        request,
        words=tuple(word for word in request.words if word not in small),
        request_changes=(*request.request_changes, QueryChange(ChangeKind.REQUEST, join_words(small))),
    )
    return subject if evidence.count_records(subject) > evidence.count_records(request) else request


def remove_author_marker(evidence: Evidence, source: Interpretation) -> Interpretation:
    """Return "Emma by Jane Austen" without "by" if a record has that title and author, and else `source`."""
    wording, words = load_wording(), source.words
    cuts = [index for index in range(1, len(words) - 1) if words[index].text in wording.author_markers]
    if not cuts or words[cuts[-1]].is_verbatim:
        return source
    title, tail = words[: cuts[-1]], words[cuts[-1] + 1 :]
    names = [word for word in tail if word.text not in wording.small_words]
    fielded = (
        *(word.restrict_to_field("title") for word in title),
        *(word.restrict_to_field("author") for word in names),
    )
    # In a long text the first words nearly always settle it.
    probes = dict.fromkeys((fielded[:_MAX_WORDS_PROBED_FIRST], fielded))
    if not (names and all(evidence.count_records(Interpretation(probe)) for probe in probes)):
        return source
    change = QueryChange(
        ChangeKind.REQUEST, join_words(word for word in words[cuts[-1] :] if word not in names)
    )
    return replace(source, words=(*title, *names), request_changes=(*source.request_changes, change))


def remove_request_wording(
    evidence: Evidence, typed: Interpretation, count: int, *, is_eager: bool = False
) -> Interpretation:
    """Return `typed`, which has `count` matches, without the wording that only frames a request.

    Wording stays if it is part of some title. Unless `is_eager`, doubtful wording must leave a title.
    """
    wording, words = load_wording(), typed.words
    terms = join_words(words).split()
    if wording.opening_starts.isdisjoint(terms) and wording.closing_ends.isdisjoint(terms[-1:]):
        return typed
    if ordered := _interpret_order(evidence, typed, wording):
        return ordered
    stops = _find_closing_stops(words, wording)
    opening = _find_opening(words[: stops[-1]], wording)
    if (not opening.cuts and len(stops) == 1) or (count and evidence.is_title_phrase(words)):
        return typed
    spans = [(start, stop) for start in (0, *opening.cuts) for stop in stops][1:]
    is_author = opening.is_strong and words[opening.likeliest - 1].text in wording.author_markers
    if not is_author and (title := evidence.find_known_item([_keep_words(typed, *span) for span in spans])):
        return title
    if not (opening.is_strong or is_eager):
        return typed
    request = _keep_words(typed, opening.likeliest, stops[-1])
    if all(word.is_stop_word for word in request.words):
        return typed
    if not opening.cuts:
        return request
    return _interpret_subject(evidence, request, words[opening.likeliest - 1].text, wording)
