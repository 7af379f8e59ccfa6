"""Translated display text for the engine's names and numbers."""

import re
from collections.abc import Sequence
from datetime import date, datetime

from PySide6.QtCore import QCoreApplication, QDate, QLocale

import pressmark
from pressmark_desktop.text.bidi import isolate_rtl

translate = QCoreApplication.translate


def format_field(name: str) -> str:
    """Return the label of the field or facet `name`; an empty name means all fields."""
    return {
        "": translate("labels", "All fields"),
        "title": translate("labels", "Title"),
        "author": translate("labels", "Author"),
        "subject": translate("labels", "Subject"),
        "series": translate("labels", "Series"),
        "abstract": translate("labels", "Summary"),
        "notes": translate("labels", "Notes"),
        "publisher": translate("labels", "Publisher"),
        "fulltext": translate("labels", "Full text"),
        "id": translate("labels", "Record id"),
        "isbn": translate("labels", "ISBN"),
        "issn": translate("labels", "ISSN"),
        "doi": translate("labels", "DOI"),
        "url": translate("labels", "Link"),
        "barcode": translate("labels", "Barcode"),
        "number": translate("labels", "Other number"),
        "call_number": translate("labels", "Call number"),
        "collection": translate("labels", "Collection"),
        "location": translate("labels", "Location"),
        "language": translate("labels", "Language"),
        "type": translate("labels", "Format"),
        "availability": translate("labels", "Online or print"),
        "status": translate("labels", "Availability"),
        "added": translate("labels", "Date added"),
        "name": translate("labels", "Author, in any form"),
        "lc_class": translate("labels", "LC class"),
        "dewey_class": translate("labels", "Dewey class"),
        "access": translate("labels", "Access"),
        "year": translate("labels", "Year"),
        "decade": translate("labels", "Decade"),
    }.get(name) or name.replace("_", " ").capitalize()


def format_sort_order(key: str) -> str:
    """Return the label of the sort `key`."""
    return {
        "relevance": translate("labels", "Relevance"),
        "year": translate("labels", "Oldest first"),
        "-year": translate("labels", "Newest first"),
        "title": translate("labels", "Title, A to Z"),
        "-title": translate("labels", "Title, Z to A"),
        "author": translate("labels", "Author, A to Z"),
        "-author": translate("labels", "Author, Z to A"),
        "call_number": translate("labels", "Shelf order"),
        "-call_number": translate("labels", "Shelf order, reversed"),
        "series": translate("labels", "Series order"),
        "-added": translate("labels", "Recently added"),
        "status": translate("labels", "Available first"),
        "type": translate("labels", "Format"),
    }.get(key, key)


def format_facet_value(facet: str, value: str) -> str:
    """Return the label of `value` in `facet`."""
    if facet == "access":
        return get_staff_only_label()
    if facet == "status":
        return format_availability(value)
    if facet == "has":
        return format_field(value)
    return pressmark.language_name(value) if facet == "language" else value


def format_availability(state: str) -> str:
    """Return the label of the `Copy.availability` value `state`."""
    return {
        "available": translate("labels", "On the shelf"),
        "on loan": translate("labels", "On loan"),
        "on hold": translate("labels", "On hold"),
        "in transit": translate("labels", "In transit"),
        "on order": translate("labels", "On order"),
        "unavailable": translate("labels", "Unavailable"),
        "lost": translate("labels", "Lost"),
        "withdrawn": translate("labels", "Withdrawn"),
        "": translate("labels", "Of unknown status"),
    }.get(state, state)


def format_action(action: str) -> str:
    """Return the label of `action`, which the audit log stores in English."""
    return {
        "Backup": translate("labels", "Backup"),
        "Damaged entry": translate("labels", "Damaged entry"),
        "Deletion": translate("labels", "Deletion"),
        "Embargo": translate("labels", "Embargo"),
        "Import": translate("labels", "Import"),
        "Join": translate("labels", "Join"),
        "Pin": translate("labels", "Pin"),
        "Publication": translate("labels", "Publication"),
        "Rebuild": translate("labels", "Rebuild"),
        "Refresh": translate("labels", "Refresh"),
        "Regrouping": translate("labels", "Regrouping"),
        "Repair": translate("labels", "Repair"),
        "Restore": translate("labels", "Restore"),
        "Rollback": translate("labels", "Rollback"),
        "Rule change": translate("labels", "Rule change"),
        "Split": translate("labels", "Split"),
        "Staff export": translate("labels", "Staff export"),
        "Undo": translate("labels", "Undo"),
        "Unpin": translate("labels", "Unpin"),
        "Upgrade": translate("labels", "Upgrade"),
    }.get(action, action)


def format_range(bounds: tuple[int | str | None, int | str | None]) -> str:
    """Return the inclusive `bounds` as text; either may be None."""
    first, last = bounds
    if first is None:
        return translate("labels", "Up to {0}").format(last)
    if last is None:
        return translate("labels", "From {0}").format(first)
    return str(first) if first == last else f"{first}–{last}"


def format_title(record: pressmark.Record) -> str:
    """Return the title of `record`, or a placeholder."""
    return record.title or translate("labels", "[No title]")


def format_year(record: pressmark.Record) -> str:
    """Return the year of `record`, with MARC's unknown digit `u` shown as `?`."""
    return re.sub(r"\b[0-9u]{4}\b", lambda date: date[0].replace("u", "?"), record.year)


def format_short_record(record: pressmark.Record) -> str:
    """Return the title, first author and year of `record` on one line."""
    return join_parts(format_title(record), *record.author[:1], format_year(record))


def join_parts(*parts: str) -> str:
    """Join the non-empty `parts` with middle dots, isolating right-to-left text."""
    return " · ".join(isolate_rtl(part) for part in parts if part)


def format_count(count: int) -> str:
    """Return `count` with the locale's thousands separators."""
    locale = QLocale()
    # The C locale omits group separators by default.
    locale.setNumberOptions(QLocale.NumberOption.DefaultNumberOptions)
    return locale.toString(count)


def format_record_count(record_count: int) -> str:
    """Return "1 record" or "N records" for `record_count`."""
    if record_count == 1:
        return translate("labels", "1 record")
    return translate("labels", "{0} records").format(format_count(record_count))


def format_result_count(row_count: int) -> str:
    """Return "1 result" or "N results" for `row_count`, which may count records or works."""
    if row_count == 1:
        return translate("labels", "1 result")
    return translate("labels", "{0} results").format(format_count(row_count))


def format_work_count(work_count: int) -> str:
    """Return "1 work" or "N works" for `work_count`."""
    if work_count == 1:
        return translate("labels", "1 work")
    return translate("labels", "{0} works").format(format_count(work_count))


def format_edition_count(edition_count: int) -> str:
    """Return the label of a work that has `edition_count` records, at least two."""
    return translate("labels", "{0} editions").format(format_count(edition_count))


def format_missing_words(words: Sequence[str]) -> str:
    """Return that a record lacks the query's `words`, or "" if there are none."""
    quoted = ", ".join(f"“{isolate_rtl(word)}”" for word in words)
    return translate("labels", "Lacks {0}").format(quoted) if words else ""


def get_closest_heading() -> str:
    """Return the text of the divider between the matches and the closest other records."""
    return translate("labels", "Closest others, without every word")


def format_score(value: float) -> str:
    """Return `value` with two decimals and a typographic minus."""
    return f"{value:.2f}".replace("-", "−")


def format_time_left(seconds: float) -> str:
    """Return a rounded estimate for `seconds` remaining."""
    if seconds < 55:
        return translate("labels", "about {0} seconds left").format(5 * int(seconds // 5 + 1))
    if seconds < 90:
        return translate("labels", "about a minute left")
    return translate("labels", "about {0} minutes left").format(round(seconds / 60))


def format_profile(name: str) -> str:
    """Return the label of the profile `name`; user profiles keep their own name."""
    return {
        "catalogue": translate("labels", "Catalogue"),
        "topic": translate("labels", "Topic"),
        "textbook": translate("labels", "Textbook"),
        "meaning": translate("labels", "Meaning"),
    }.get(name, name)


def format_parameter(name: str) -> str:
    """Return what the ranker parameter `name` controls, followed by its symbol."""
    purpose = {
        "k1": translate("labels", "Repeats"),
        "b": translate("labels", "Length"),
        "mu": translate("labels", "Blend"),
        "lambda": translate("labels", "Trust"),
        "p": translate("labels", "Strictness"),
    }.get(name)
    symbol = {"mu": "μ", "lambda": "λ"}.get(name, name)
    return f"{purpose} {symbol}" if purpose else name


def describe_measure(name: str) -> str:
    """Return a one-line definition of the evaluation measure `name`, or "" if it is unknown."""
    kind, _, cutoff = name.partition("@")
    definition = {
        "nDCG": translate("labels", "How near the first {0} results come to the best possible order"),
        "nDCG-exp": translate("labels", "The same as nDCG, with the highest grades counting for much more"),
        "MAP": translate("labels", "How early, on average, all the relevant records come"),
        "MRR": translate("labels", "1 if the first relevant record is first, ½ if it is second, and so on"),
        "P": translate("labels", "Precision: the share of the first {0} results that are relevant"),
        "R": translate("labels", "Recall: the share of the relevant records that are in the first {0}"),
        "F1": translate("labels", "A blend of precision and recall"),
        "Judged": translate("labels", "The share of the first {0} results that have a grade"),
    }.get(kind, "")
    return definition.format(cutoff)


def format_number(value: float) -> str:
    """Return `value` with six significant digits and a typographic minus."""
    return f"{value:.6g}".replace("-", "−")


def format_date(timestamp: datetime) -> str:
    """Return the local date of `timestamp`."""
    return QLocale().toString(QDate(timestamp.astimezone().date()), "d MMMM yyyy")


def format_export_note(export_date: date) -> str:
    """Return the warning that availability is that of the export of `export_date`."""
    return translate("labels", "As exported on {0}, not live").format(
        format_iso_date(export_date.isoformat())
    )


def format_iso_date(text: str) -> str:
    """Return the date `text`, given as YYYY-MM-DD, with an abbreviated month name."""
    return QLocale().toString(QDate.fromString(text, "yyyy-MM-dd"), "d MMM yyyy") or text


def format_rank_and_score(explanation: pressmark.Account) -> str:
    """Return the rank and score in `explanation`, or that the record does not match."""
    if explanation.closest_rank is not None:
        rank = translate("labels", "Among the closest others")
    elif explanation.matched and explanation.rank is not None:
        rank = translate("labels", "Result {0}").format(format_count(explanation.rank))
    else:
        return translate("labels", "Not among the results")
    return join_parts(
        rank,
        translate("labels", "score {0}").format(format_score(explanation.value)) * bool(explanation.shares),
    )


def format_timestamp(timestamp: datetime) -> str:
    """Return the local date and time of `timestamp`."""
    return f"{format_date(timestamp)}, {timestamp.astimezone():%H:%M}"


def describe_relaxed_query(description: str) -> str:
    """Reword the OR `description` of a relaxed query, which keeps only the records with most terms."""
    return translate("labels", "the records with most of {0}").format(description.replace(" OR ", " "))


def get_staff_only_label() -> str:
    """Return the label of a record or copy that is hidden from the public view."""
    return translate("labels", "Staff only")


def get_dense_only_label() -> str:
    """Return the label of a hit that only dense retrieval found."""
    return translate("labels", "Found by meaning alone")


def format_page(page: int | None) -> str:
    """Return where a quotation is: on `page` of the full text, or for None in the summary."""
    return translate("labels", "Page {0}").format(page) if page else format_field("abstract")
