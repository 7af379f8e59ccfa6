"""The MARC tab: a record's fields with the matched terms highlighted."""

from html import escape

from PySide6.QtGui import QFontDatabase

import pressmark
from pressmark_desktop.models.record_details import RecordDetails
from pressmark_desktop.text.bidi import isolate_rtl
from pressmark_desktop.views.record.details_page import DetailsPage
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.highlighted_text import to_html, to_secondary_html


class MarcPage(DetailsPage):
    """Renders MARC fields as a table."""

    def __init__(self) -> None:
        super().__init__(self.tr("MARC"))

    def render_record(self, details: RecordDetails) -> str:
        """Return the MARC table of `details`, or a note if the record has no MARC."""
        if details.marc is None:
            return to_secondary_html(
                self.tr("This record did not come from MARC. The Record tab shows all that it has.")
            )
        rows = "".join(self._render_field(details, line) for line in details.marc)
        return f"<table cellspacing=0 cellpadding=2 width='100%'>{rows}</table>"

    def _render_field(self, details: RecordDetails, line: pressmark.MarcLine) -> str:
        """Return the table row for `line`, shaded if it has the selected score part."""
        monospace = f'font-family:"{QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()}"'
        part = self.selected_part
        fields = () if not part else [part.field] if part.field else part.contribution.fields
        sources = {source for field in fields for source in field.sources}
        link_color = theme.get_link_color().name()
        fragments, is_selected = [], False
        for code, text in line.subfields:
            highlighted = details.get_highlighted(text, part)
            if part and f"{line.tag} ${code}" not in sources:
                highlighted = highlighted._replace(spans=())
            is_selected |= bool(part and highlighted.spans)
            fragments.append(
                f"<b style='color:{link_color}'>${escape(code)}</b>&nbsp;{isolate_rtl(to_html(highlighted))}"
            )
        content = (
            " ".join(fragments)
            or f"<span style='{monospace}; white-space:pre-wrap'>{escape(line.text)}</span>"
        )
        indicators = to_secondary_html(escape(line.indicators.replace(" ", "_")))
        return (
            f"<tr{f' bgcolor={theme.get_selection_color().name()}' * is_selected}>"
            f"<td style='{monospace}; white-space:pre'>{'<a name=selected></a>' * is_selected}"
            f"<b>{escape(line.tag)}</b> {indicators}</td>"
            f"<td width='100%'><div align=left>{content}</div></td></tr>"
        )
