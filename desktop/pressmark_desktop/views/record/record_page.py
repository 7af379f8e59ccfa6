"""The Record tab. Every value is escaped, and a link's URL holds only an index into a table of callbacks."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from html import escape

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QDesktopServices

import pressmark
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.models.record_details import RecordDetails
from pressmark_desktop.models.result_row import find_scanned_copy
from pressmark_desktop.text import labels
from pressmark_desktop.text.availability import describe_copy, summarize_copies
from pressmark_desktop.text.highlights import locate_quotation
from pressmark_desktop.views.record.details_page import DetailsPage
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.highlighted_text import to_html, to_secondary_html
lazy from pressmark.records import get_role_name, get_series_number

_MAX_VALUES = 300
_MAX_INLINE_COPIES = 5
"""A longer list of copies goes last, so that it does not push the description out of view."""
_WEB_SCHEMES = ("http", "https", "ftp")


def _is_status_informative(copy: pressmark.Copy) -> bool:
    """Return whether `copy.status` may add to its availability, as "Library use only" does."""
    synonyms = ("", copy.availability, "checked out", "on shelf", "on the shelf")
    return bool(copy.availability) and copy.status.casefold() not in synonyms


class RecordPage(DetailsPage):
    """Renders a record's fields, with headings and call numbers as links."""

    shelf_requested = Signal(str)

    def __init__(self, controllers: Controllers) -> None:
        super().__init__(self.tr("Record"))
        self._catalogue = controllers.catalogue
        self._search = controllers.search
        self._selection = controllers.selection
        self._rendering: RecordDetails | None = None
        self._link_callbacks: list[Callable[[], object]] = []
        self.anchorClicked.connect(lambda url: url.hasFragment() or self._link_callbacks[int(url.path())]())

    def render_html(self) -> str:
        """Reset the link table and return the page's HTML."""
        self._link_callbacks = []
        return super().render_html()

    def render_record(self, details: RecordDetails) -> str:
        """Return the title and field table of `details`."""
        self._rendering, record = details, details.explanation.record
        titles = [labels.format_title(record), *record.parallel_title]
        style = f"font-size:{self.font().pointSizeF() * 1.35:.1f}pt; margin-top:0; margin-bottom:6px"
        heading = "".join(f"<p style='{style}'>{self._render_text('title', title)}</p>" for title in titles)
        rows = "".join(self._render_row(label, list(values)) for label, values in self._iter_rows(details))
        return f"{heading}<table cellspacing=0 cellpadding=3 width='100%'>{rows}</table>"

    def _render_cited_text(self, record: pressmark.Record) -> Iterator[tuple[str, list[str]]]:
        """Yield a row with the selected quotation marked in its context, if `record` has it."""
        citation = self._selection.citation
        if citation and (excerpt := locate_quotation(record, citation)):
            yield labels.format_page(citation.page), [to_html(excerpt)]

    def _iter_rows(self, details: RecordDetails) -> Iterator[tuple[str, Iterable[str]]]:
        """Yield (label, HTML values) for each field in display order."""
        record = details.explanation.record
        if record.access == "staff":
            yield self.tr("Access"), [f"<b>{self.tr('Staff only: hidden from the public view')}</b>"]
        result = self._search.result
        if scanned_copy := find_scanned_copy(record, result.barcode if result else ""):
            description = labels.join_parts(
                describe_copy(scanned_copy), scanned_copy.call_number, scanned_copy.location
            )
            yield self.tr("Scanned copy"), [f"<b>{escape(description or scanned_copy.barcode)}</b>"]
        yield labels.format_field("author"), map(self._render_contributor, record.contributors)
        yield from self._render_cited_text(record)
        yield self.tr("Credited as"), [self._render_text("author", record.responsibility)]
        yield self.tr("Edition"), [self._render_text("publisher", record.edition)]
        imprint = (record.place, *record.publisher, labels.format_year(record))
        yield (
            self.tr("Published"),
            [labels.join_parts(*map(partial(self._render_text, "publisher"), imprint))],
        )
        yield self.tr("In"), [self._render_host(record.host)] if record.host else []
        yield labels.format_field("series"), [self._render_series(record, name) for name in record.series]
        formats = ", ".join(self._render_text("notes", name) for name in record.type)
        yield labels.format_field("type"), [labels.join_parts(formats, *map(escape, record.availability))]
        yield self.tr("Extent"), [escape(record.extent)]
        yield labels.format_field("language"), [escape(", ".join(details.languages))]
        yield labels.format_field("call_number"), map(self._render_call_number, record.call_number)
        copies = "", [self._render_copies(record, scanned_copy)]
        has_many_copies = len(record.copies) > _MAX_INLINE_COPIES
        if not has_many_copies:
            yield copies
        else:
            yield labels.format_field("status"), [escape(summarize_copies(record.copies).text)]
        if not record.copies:
            yield self.tr("Kept in"), [escape(labels.join_parts(*record.location, *record.collection))]
        yield self.tr("Holdings"), map(escape, record.holdings)
        yield labels.format_field("abstract"), map(partial(self._render_text, "abstract"), record.abstract)
        yield labels.format_field("subject"), map(partial(self._render_heading, "subject"), record.subject)
        yield self.tr("Contents"), map(partial(self._render_text, "title"), record.contents_title)
        yield self.tr("Contents by"), map(partial(self._render_text, "author"), record.contents_author)
        yield self.tr("Other titles"), map(partial(self._render_text, "title"), record.other_title)
        relations = {
            "earlier": self.tr("Earlier title"),
            "later": self.tr("Later title"),
            "version": self.tr("Other version"),
        }
        for relation, label in relations.items():
            yield (
                label,
                [self._render_related(related) for related in record.related if related.relation == relation],
            )
        yield self.tr("Online"), [self._render_url(link.url, link.label) for link in record.links]
        yield labels.format_field("notes"), map(partial(self._render_text, "notes"), record.notes)
        yield (
            labels.format_field("fulltext"),
            [
                to_html(text)
                for (_, snippet_field), text in details.snippets.items()
                if snippet_field == "fulltext"
            ],
        )
        for name, value in record.staff_notes:
            yield labels.get_staff_only_label(), [f"{escape(name)}: {self._render_text('notes', value)}"]
        yield (
            labels.format_field("doi"),
            [self._render_url(f"https://doi.org/{doi}", doi) for doi in record.doi],
        )
        yield self.tr("Class number"), map(self._render_call_number, record.classification)
        identifiers = (
            (labels.format_field("isbn"), record.isbn),
            (self.tr("Cancelled ISBN"), record.cancelled_isbn),
            (labels.format_field("issn"), record.issn),
            (self.tr("Linked ISSN"), record.linked_issn),
            (labels.format_field("number"), record.number),
            (labels.format_field("barcode"), () if record.copies else record.barcode),
        )
        for label, values in identifiers:
            yield label, map(escape, values)
        yield labels.format_field("added"), [escape(labels.format_iso_date(record.date_added))]
        yield (
            self.tr("Citations"),
            [] if record.citations is None else [labels.format_count(record.citations)],
        )
        yield (
            labels.format_field("id"),
            [f"{escape(record.id)} {to_secondary_html(escape(f'({record.source})'))}"],
        )
        if has_many_copies:
            yield copies

    def _render_row(self, label: str, values: list[str]) -> str:
        """Return a table row, or "" without `values`. With no `label`, the values span both columns."""
        values = [value for value in values if value]
        if len(values) > _MAX_VALUES:
            values[_MAX_VALUES:] = [self._render_overflow(len(values))]
        lines = "".join(f"<div align=left style='margin-bottom:2px'>{value}</div>" for value in values)
        caption = to_secondary_html(escape(label))
        name = f"<td align=right style='white-space:pre; padding-right:6px'>{caption}</td>"
        cells = f"{name}<td width='100%'>{lines}</td>" if label else f"<td colspan=2>{lines}</td>"
        return f"<tr>{cells}</tr>" if values else ""

    def _render_contributor(self, contributor: pressmark.Contributor) -> str:
        """Return a link to the works of `contributor`, followed by any roles other than author."""
        roles = "" if contributor.roles == ("aut",) else ", ".join(map(get_role_name, contributor.roles))
        link = self._render_heading("author", contributor.name)
        return f"{link} {to_secondary_html(escape(f'({roles})'))}" if roles else link

    def _render_series(self, record: pressmark.Record, name: str) -> str:
        """Return a link to the series `name`, followed by the number of `record` in it."""
        number = get_series_number(record, name)
        return self._render_heading("series", name) + f" ; {escape(number)}" * bool(number)

    def _render_host(self, host: pressmark.Host) -> str:
        """Return the journal or book `host`, with the volume, issue and pages."""
        parts = (
            (self.tr("vol. {0}"), host.volume),
            (self.tr("no. {0}"), host.issue),
            (self.tr("p. {0}"), host.pages),
            (self.tr("ISSN {0}"), host.issn),
            (self.tr("ISBN {0}"), host.isbn),
        )
        title = host.title and self._render_link(
            self._render_text("series", host.title),
            partial(self._search.search_heading, "series", host.title),
        )
        return labels.join_parts(title, *(escape(pattern.format(value)) for pattern, value in parts if value))

    def _render_copies(self, record: pressmark.Record, scanned_copy: pressmark.Copy | None) -> str:
        """Return the table of the copies of `record` with `scanned_copy` first, or "" if it has none."""
        if not (record.copies and (info := self._catalogue.info)):
            return ""
        copies = sorted(record.copies, key=lambda copy: copy is not scanned_copy)
        rows = "".join(self._render_copy(copy, copy is scanned_copy) for copy in copies[:_MAX_VALUES])
        background = theme.blend(theme.get_secondary_color(), 0.08).name()
        more = self._render_overflow(len(copies)) if len(copies) > _MAX_VALUES else ""
        export_note = labels.format_export_note(info.get_export_date(record))
        return (
            f"<b>{self.tr('Copies')}</b> &nbsp;{to_secondary_html(export_note)}"
            f"<table cellspacing=1 cellpadding=4 width='100%' bgcolor='{background}'>{rows}</table>{more}"
        )

    def _render_copy(self, copy: pressmark.Copy, is_scanned: bool) -> str:
        """Return the table row of `copy`, shaded and labelled if it `is_scanned`."""
        location = escape(labels.join_parts(copy.location, copy.collection))
        shelf_mark = labels.join_parts(self._render_call_number(copy.call_number), escape(copy.volume))
        state = escape(describe_copy(copy))
        if copy.availability:
            color = theme.get_availability_color(copy.availability).name()
            marker = "●" if copy.availability == "available" else "○"
            state = f"<span style='color:{color}'>{marker}</span>&nbsp;{state}"
        left = (f"<b>{self.tr('Scanned copy')}</b>" * is_scanned, location, shelf_mark)
        right = (
            labels.join_parts(state, labels.get_staff_only_label() * (copy.access == "staff")),
            to_secondary_html(escape(copy.status)) * _is_status_informative(copy),
            copy.barcode and to_secondary_html(escape(copy.barcode)),
        )
        return (
            f"<tr{f' bgcolor={theme.get_selection_color().name()}' * is_scanned}>"
            f"<td>{'<br>'.join(filter(None, left))}</td>"
            f"<td align=right>{'<br>'.join(filter(None, right))}</td></tr>"
        )

    def _render_overflow(self, total: int) -> str:
        """Return a note on how many of `total` values are not shown."""
        return to_secondary_html(
            self.tr("and {0} more, which an export includes").format(labels.format_count(total - _MAX_VALUES))
        )

    def _render_text(self, field: str, text: str) -> str:
        """Return `text` of `field` as HTML, highlighted according to the selected score part."""
        assert self._rendering
        part = self.selected_part
        if part and part.field and part.field.field != field:
            return escape(text)
        highlighted = self._rendering.get_highlighted(text, part)
        return "<a name='selected'></a>" * bool(part and highlighted.spans and field != "title") + to_html(
            highlighted
        )

    def _render_link(self, markup: str, callback: Callable[[], object]) -> str:
        """Return `markup` as a link that calls `callback`."""
        self._link_callbacks.append(callback)
        style = f"text-decoration:none; color:{theme.get_link_color().name()}"
        return f"<a href='link:{len(self._link_callbacks) - 1}' style='{style}'>{markup}</a>"

    def _render_heading(self, field: str, text: str) -> str:
        """Return a link that searches for the heading `text` in `field`."""
        return self._render_link(
            self._render_text(field, text), partial(self._search.search_heading, field, text)
        )

    def _render_related(self, related: pressmark.Related) -> str:
        """Return a link that searches for the `related` title."""
        return self._render_link(escape(related.title), partial(self._search.search_related, related))

    def _render_call_number(self, call_number: str) -> str:
        """Return a link that browses the shelf at `call_number`, or "" if it is empty."""
        return call_number and self._render_link(
            escape(call_number), partial(self.shelf_requested.emit, call_number)
        )

    def _render_url(self, address: str, label: str) -> str:
        """Return a link to `address`, or plain text unless it is a web URL: a record must not open local
        files.
        """
        url = QUrl(address)
        if url.scheme() not in _WEB_SCHEMES:
            return escape(labels.join_parts(label, address))
        host = f" {to_secondary_html(escape(url.host()))}" if label else ""
        return self._render_link(escape(label or address), partial(QDesktopServices.openUrl, url)) + host
