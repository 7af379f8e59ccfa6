"""A list or a search's results as citations, with call numbers and notes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QTextBrowser, QWidget

import pressmark
from pressmark import collection
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.dialogs.citation_style import CitationStyleDialog
from pressmark_desktop.dialogs.collection.tool_dialog import ToolDialog, create_labelled
from pressmark_desktop.models.settings import Settings
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.buttons import create_button
from pressmark_desktop.widgets.clipboard import copy_rich_text
from pressmark_desktop.widgets.combo_boxes import create_combo_box, select_value
from pressmark_desktop.widgets.file_dialogs import ask_save_path
from pressmark_desktop.widgets.layouts import create_row
from pressmark_desktop.workers import collection_tasks
lazy from pressmark.formats import list_citation_styles

_PREVIEW_ENTRY_COUNT = 200


class BibliographyDialog(ToolDialog):
    """Previews the first citations, and prints, saves or copies all of them."""

    def __init__(self, parent: QWidget, controllers: Controllers, settings: Settings) -> None:
        super().__init__(parent, controllers, self.tr("Bibliography"), includes_selection=True)
        self._settings = settings
        self._bibliography: collection.Bibliography | None = None
        self.style_selector = create_combo_box(self.tr("Citation style"))
        self.preview = QTextBrowser(openLinks=False)
        self.preview.setAccessibleName(self.tr("Citations"))
        self.preview.document().setDocumentMargin(14)
        self._output_buttons = [
            self.add_button(self.tr("&Copy"), self._copy),
            self.add_button(self.tr("&Save…"), self._choose_path),
            self.add_button(self.tr("&Print…"), self._print),
        ]
        style_row = create_row(
            create_labelled(self.tr("S&tyle:"), self.style_selector),
            create_button(self.tr("&Another style…"), self._choose_style),
        )
        self.set_body(self.create_scope_row(style_row), self.preview, stretched=self.preview)
        self._set_bibliography(None)
        self.style_selector.setFocus()
        self.submit("styles", lambda _: pressmark.CITATION_STYLES, self._set_styles)

    def _set_styles(self, styles: Sequence[str]) -> None:
        """Offer `styles`, and create the bibliography in the style that was used last."""
        for style in styles:
            self.style_selector.addItem(style, style)
        for selector in (self.scope_selector, self.style_selector):
            selector.activated.connect(self._create_bibliography)
        self._use_style(self._settings.get_citation_style())

    def _choose_style(self) -> None:
        """Let the user choose any CSL style."""
        self.submit(
            "styles",
            lambda _: list_citation_styles(),
            lambda styles: CitationStyleDialog(
                self, styles, self._use_style, accept_text=self.tr("Use")
            ).open(),
        )

    def _use_style(self, style: str) -> None:
        """Select the style name or file `style`, adding it if necessary, and create the bibliography."""
        if self.style_selector.findData(style) < 0:
            self.style_selector.addItem(Path(style).name, style)
        select_value(self.style_selector, style)
        self._create_bibliography()

    def _create_bibliography(self) -> None:
        """Start formatting the chosen scope in the chosen style."""
        self._set_bibliography(None)
        style = self.style_selector.currentData()
        self.start_tool(partial(collection_tasks.create_bibliography, style), self._set_bibliography)

    def _set_bibliography(self, bibliography: collection.Bibliography | None) -> None:
        """Preview `bibliography` and remember its style; None clears the preview."""
        self._bibliography = bibliography
        for button in self._output_buttons:
            button.setEnabled(bibliography is not None)
        self.preview.clear()
        if bibliography:
            self._settings.set_citation_style(self.style_selector.currentData())
            entries = bibliography.entries
            self.preview.setHtml(replace(bibliography, entries=entries[:_PREVIEW_ENTRY_COUNT]).to_html())
            note = self.tr("the first {0} are shown here").format(_PREVIEW_ENTRY_COUNT)
            self.status_label.setText(
                labels.join_parts(
                    labels.format_record_count(len(entries)), note * (len(entries) > _PREVIEW_ENTRY_COUNT)
                )
            )

    def _copy(self) -> None:
        """Copy the bibliography to the clipboard as rich text."""
        assert self._bibliography
        copy_rich_text(self._bibliography.to_html())
        self.status_label.setText(self.tr("Copied."))

    def _print(self) -> None:
        """Ask for a printer and print the bibliography."""
        assert self._bibliography
        self.print_document(self._bibliography.to_html, len(self._bibliography.entries), is_landscape=False)

    def _choose_path(self) -> None:
        """Ask for a file and save the bibliography in it."""
        file_types = [("Word", ".docx"), ("PDF", ".pdf"), ("HTML", ".html"), (self.tr("Text"), ".txt")]
        ask_save_path(self, self.tr("Save"), self.windowTitle(), file_types, lambda path, _: self._save(path))

    def _save(self, path: Path) -> None:
        """Write the bibliography to `path`, in the format of its suffix."""
        assert self._bibliography
        self.start_save(partial(collection_tasks.write_document, self._bibliography, path), path)
