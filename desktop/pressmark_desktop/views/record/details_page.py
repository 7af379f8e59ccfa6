"""The base class of the Record and MARC tabs."""

from html import escape

from pressmark_desktop.models.record_details import RecordDetails, ScorePart
from pressmark_desktop.text import labels
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.html_view import HtmlView


class DetailsPage(HtmlView):
    """Renders the selected record, or both records of a comparison."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.details: RecordDetails | None = None
        self.selected_part: ScorePart | None = None
        self.anchorClicked.connect(lambda url: self.scrollToAnchor(url.fragment()))

    def render_record(self, details: RecordDetails) -> str:
        """Return the HTML for one record. Subclasses implement it."""
        raise NotImplementedError

    def render_html(self) -> str:
        """Return the HTML of the record, or of records A and B with captions."""
        if not self.details:
            return ""
        if not self.details.behind:
            return self.render_record(self.details)
        first, second = self.tr("A"), self.tr("B")
        sides = ((first, second, self.details), (second, first, self.details.behind))
        return "<br>".join(self._render_caption(*side) + self.render_record(side[2]) for side in sides)

    def _render_caption(self, letter: str, other: str, details: RecordDetails) -> str:
        """Return the header of record `letter`, with a link to record `other`."""
        text = escape(f"{letter}: {labels.format_rank_and_score(details.explanation)}")
        link_color, background = theme.get_link_color().name(), theme.get_selection_color().name()
        link = f"<a href='#{other}' style='color:{link_color}'>{self.tr('Go to {0}').format(other)}</a>"
        return (
            f"<table width='100%' cellspacing=0 cellpadding=4 bgcolor='{background}'><tr>"
            f"<td><a name='{letter}'></a><b>{text}</b></td><td align=right>{link}</td></tr></table>"
        )
