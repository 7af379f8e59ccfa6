"""Builds the widgets of each page of the kiosk, from top to bottom."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QWidget

from pressmark_desktop.kiosk.cards import Card, create_label
from pressmark_desktop.kiosk.content import PAGE_SIZE, Alternative, Results, Welcome, Work, WorkRow
from pressmark_desktop.kiosk.controller import KioskController
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.buttons import create_button
from pressmark_desktop.widgets.combo_boxes import create_combo_box, select_value
from pressmark_desktop.widgets.layouts import create_row, wrap_layout

translate = QCoreApplication.translate


def _iter_work_cards(controller: KioskController, rows: Sequence[WorkRow]) -> Iterator[QWidget]:
    """Yield a card for each of `rows` that opens its work."""
    for row in rows:
        card = Card(row.title, row.lines, partial(controller.show_work, row.record))
        card.setObjectName(f"{row.record.source} {row.record.id}")
        yield card


def _iter_search_cards(controller: KioskController, searches: Sequence[Alternative]) -> Iterator[QWidget]:
    """Yield a card for each of `searches` that runs it."""
    for label, search in searches:
        yield Card(label, (), partial(controller.show_results, search))


def iter_welcome_widgets(controller: KioskController, welcome: Welcome) -> Iterator[QWidget]:
    """Yield the widgets of the welcome page."""
    yield create_label(
        translate("kiosk", "Welcome. Type a title, an author or a subject above, and press Enter.")
    )
    if welcome.rows:
        yield create_label(welcome.heading, "heading")
    yield from _iter_work_cards(controller, welcome.rows)


def iter_results_widgets(controller: KioskController, results: Results) -> Iterator[QWidget]:
    """Yield the widgets of one page of `results`."""
    search = results.search
    count_text = {0: translate("kiosk", "Nothing found"), 1: translate("kiosk", "1 title found")}.get(
        results.total, translate("kiosk", "{0} titles found").format(labels.format_count(results.total))
    )
    page_text = translate("kiosk", "page {0}").format(search.offset // PAGE_SIZE + 1) * bool(search.offset)
    yield create_label(labels.join_parts(count_text, page_text), "heading")
    if results.notices:
        yield create_label(" ".join(f"{notice}." for notice in results.notices))
    if results.total > 1 or search.material_type or search.is_available_only:
        yield _create_filter_row(controller, results)
    yield from _iter_search_cards(controller, results.alternatives)
    yield from _iter_work_cards(controller, results.rows)
    if results.closest_rows:
        yield create_label(translate("kiosk", "These have some of your words"), "heading")
        yield from _iter_work_cards(controller, results.closest_rows)
    elif not results.rows:
        yield create_label(translate("kiosk", "Try fewer words or other words, or ask at the desk."))
    if results.has_next_page:
        next_page = replace(search, offset=search.offset + PAGE_SIZE)
        yield create_button(translate("kiosk", "Next page"), partial(controller.show_results, next_page))


def _create_filter_row(controller: KioskController, results: Results) -> QWidget:
    """Return the controls that narrow and sort `results`."""
    search = results.search

    def create_selector(name: str, options: dict[Any, str], attribute: str) -> QWidget:
        combo_box = create_combo_box(name, options.items())
        combo_box.setObjectName(attribute)
        select_value(combo_box, getattr(search, attribute))
        combo_box.activated.connect(lambda _: update_search(attribute, combo_box.currentData()))
        return combo_box

    def update_search(attribute: str, value: Any) -> None:
        controller.show_results(replace(search, offset=0, **{attribute: value}))

    types = {"": translate("kiosk", "All formats")} | {
        name: name for name in (*results.material_types, search.material_type) if name
    }
    orders = {"": translate("kiosk", "Best match first")} | {
        key: labels.format_sort_order(key) for key in ("-year", "title")
    }
    controls = [
        create_selector(translate("kiosk", "Format"), types, "material_type"),
        create_selector(translate("kiosk", "Order"), orders, "sort"),
    ]
    if results.has_statuses or search.is_available_only:
        availabilities = {False: translate("kiosk", "In or out"), True: translate("kiosk", "On the shelf")}
        controls.append(
            create_selector(translate("kiosk", "Availability"), availabilities, "is_available_only")
        )
    return wrap_layout(create_row(*controls, None, spacing=12))


def iter_work_widgets(controller: KioskController, work: Work) -> Iterator[QWidget]:
    """Yield the widgets of the page of `work`."""
    yield create_label(work.title, "heading")
    if work.authors:
        yield create_label("; ".join(author.label for author in work.authors))
    for heading, lines in work.editions:
        yield create_label(heading, "title")
        yield create_label("\n".join(lines))
    if work.omitted_edition_count:
        text = translate("kiosk", "There are {0} more editions: ask at the desk.")
        yield create_label(text.format(work.omitted_edition_count))
    if work.summary:
        yield create_label(translate("kiosk", "Summary"), "heading")
        yield create_label(work.summary)
    for heading, searches in (
        (translate("kiosk", "More by"), work.authors),
        (translate("kiosk", "More about"), work.subjects),
    ):
        if searches:
            yield create_label(heading, "heading")
            yield from _iter_search_cards(controller, searches)


def iter_help_widgets() -> Iterator[QWidget]:
    """Yield the widgets of the help page."""
    yield create_label(translate("kiosk", "How to use the catalogue"), "heading")
    sections = {
        translate("kiosk", "Searching"): translate(
            "kiosk",
            "Type a title, an author, a subject or an ISBN, and press Enter. Spelling need not be exact. "
            "Put quotation marks around words that must stand together.",
        ),
        translate("kiosk", "Finding it on the shelf"): translate(
            "kiosk",
            "Each title says whether a copy is in, where it stands, and its call number, which is on its "
            "spine. Choose a title to see all its editions and copies.",
        ),
        translate("kiosk", "Reading the screen"): translate(
            "kiosk",
            "A+ makes the text larger, and A− smaller. Tab and the arrow keys move, Enter chooses, "
            "and Esc goes back.",
        ),
        translate("kiosk", "Your privacy"): translate(
            "kiosk",
            "Your searches are not saved. Start again clears the screen, and so do two minutes without use.",
        ),
    }
    for heading, text in sections.items():
        yield create_label(heading, "title")
        yield create_label(text)


def iter_message_widgets(heading: str, detail: str = "") -> Iterator[QWidget]:
    """Yield the widgets of a page that has only `heading` and `detail`."""
    yield create_label(heading, "heading")
    yield create_label(detail)
