"""The item model of the result list, which fetches rows in blocks as they become visible."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt

from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.models.result_page import BLOCK_SIZE, ResultPage, RowBlock, fetch_block
from pressmark_desktop.models.result_row import ResultRow, build_edition_rows
from pressmark_desktop.models.search_state import RecordKey, get_record_key
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.events import create_timer
from pressmark_desktop.widgets.text_labels import to_tooltip

ModelIndex = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
_INITIAL_ROW_COUNT = 500
_MAX_CACHED_BLOCKS = 40


class ResultListModel(QAbstractListModel):
    """One row per hit, followed by a row per edition if it is expanded. A hit index ignores those rows.

    The row count grows fourfold whenever the end is reached, so the scroll bar is usable at any depth.
    """

    def __init__(self, controllers: Controllers) -> None:
        super().__init__(controllers)
        self._catalogue = controllers.catalogue
        self._messages = controllers.messages
        self.result: ResultPage | None = None
        self._blocks: dict[int, list[ResultRow]] = {}
        self._editions: dict[int, list[ResultRow]] = {}
        """The rows below each expanded hit, by ascending hit index."""
        self._hit_count = self._exposed_count = 0
        self._requested_blocks: list[int] = []
        self._fetching_for: ResultPage | None = None
        self._fetch_timer = create_timer(self, 0, self._fetch_next_block)
        controllers.catalogue.changed.connect(self._clear_requests)
        controllers.search.closest_ready.connect(self._append_closest)

    def set_result(self, result: ResultPage | None) -> None:
        """Reset the model to `result`, or to no rows for None."""
        self.beginResetModel()
        self.result, self._requested_blocks = result, []
        self._blocks, self._editions = {}, {}
        self._catalogue.worker.cancel("pages", "editions")
        self._hit_count, self._exposed_count = result.row_count if result else 0, 0
        self.endResetModel()
        # Inserted afterwards, because a header keeps its rows' heights through a reset unless it has none.
        self._expose_hits(min(self._hit_count, _INITIAL_ROW_COUNT))

    @property
    def divider_row(self) -> int | None:
        """The index of the first row of the closest others, or None if no such row is exposed."""
        has_closest = self.result and self.result.page.total < self._exposed_count
        return self._get_row_index(self.result.page.total) if self.result and has_closest else None

    def get_row(self, row_index: int) -> ResultRow | None:
        """Return the row at `row_index`, or None after requesting it if it is not loaded."""
        hit_index, edition_index = self._locate_row(row_index)
        if edition_index is not None:
            return self._editions[hit_index][edition_index]
        block_index, offset = divmod(hit_index, BLOCK_SIZE)
        if offset < len(rows := self._loaded_blocks.get(block_index, ())):
            return rows[offset]
        if (
            0 <= hit_index < self._exposed_count
            and block_index not in self._blocks
            and block_index not in self._requested_blocks
        ):
            # Older requests were scrolled past.
            self._requested_blocks = [*self._requested_blocks[-2:], block_index]
            self._fetch_timer.start()
        return None

    def get_hit_index(self, row_index: int) -> int:
        """Return the index of the hit that row `row_index` belongs to."""
        return self._locate_row(row_index)[0]

    def get_work_row(self, row_index: int) -> int:
        """Return the index of the row of the work if row `row_index` is an edition, or else `row_index`."""
        return self._get_row_index(self.get_hit_index(row_index))

    def is_expanded(self, row_index: int) -> bool:
        """Return whether row `row_index` is a work whose editions are shown."""
        hit_index, edition_index = self._locate_row(row_index)
        return edition_index is None and hit_index in self._editions

    def expand_row(self, row_index: int) -> None:
        """Request a row for each edition of row `row_index`, if it is a collapsed group."""
        if (row := self.get_row(row_index)) and row.is_group and not self.is_expanded(row_index):
            on_result = partial(self._insert_editions, self.get_hit_index(row_index))
            self._catalogue.submit("editions", lambda _: build_edition_rows(row), on_result)

    def collapse_row(self, row_index: int) -> None:
        """Remove the editions below the expanded row `row_index`."""
        hit_index = self.get_hit_index(row_index)
        self.beginRemoveRows(_ROOT, row_index + 1, row_index + len(self._editions[hit_index]))
        del self._editions[hit_index]
        self.endRemoveRows()
        self.dataChanged.emit(self.index(row_index), self.index(row_index))

    def prefetch_around(self, row_index: int) -> None:
        """Request the blocks on either side of `row_index`."""
        for nearby_index in (row_index - BLOCK_SIZE // 2, row_index + BLOCK_SIZE // 2):
            self.get_row(min(max(nearby_index, 0), self.rowCount() - 1))

    def find_rows(self, record_keys: set[RecordKey]) -> list[int]:
        """Return the sorted indexes of the loaded works or records that have one of `record_keys`."""
        return sorted(
            self._get_row_index(block_index * BLOCK_SIZE + offset)
            for block_index, rows in self._loaded_blocks.items()
            for offset, row in enumerate(rows)
            if not record_keys.isdisjoint(map(get_record_key, row.records))
        )

    def rowCount(self, parent: ModelIndex = _ROOT) -> int:
        """Return the number of rows exposed so far."""
        return 0 if parent.isValid() else self._get_row_index(self._exposed_count)

    def canFetchMore(self, parent: ModelIndex) -> bool:
        """Return whether the search has more hits than the model exposes."""
        return not parent.isValid() and self._exposed_count < self._hit_count

    def fetchMore(self, _parent: ModelIndex) -> None:
        """Expose four times as many hits."""
        self._expose_hits(min(self._hit_count, self._exposed_count * 4))

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        """Return a row's accessible text or tooltip; the delegate paints everything else."""
        is_accessible_text = role == Qt.ItemDataRole.AccessibleTextRole
        is_tooltip = role == Qt.ItemDataRole.ToolTipRole
        if not (is_accessible_text or is_tooltip) or not (row := self.get_row(index.row())):
            return None
        text = "\n".join(filter(None, self._iter_lines(row, index.row())))
        return text if is_accessible_text else to_tooltip(text)

    def _iter_lines(self, row: ResultRow, row_index: int) -> Iterator[str]:
        """Yield as text all that the delegate paints for `row`, at `row_index`. A line may be empty."""
        yield labels.get_closest_heading() * (row_index == self.divider_row)
        prefix = self.tr("Edition:") if row.is_edition else f"{self.get_hit_index(row_index) + 1}."
        yield from (f"{prefix} {row.title.text}", row.byline.text, row.holdings)
        if row.availability.copy and row.availability.text and (info := self._catalogue.info):
            yield labels.format_export_note(info.get_export_date(row.hit.record))
        yield row.context.text
        if row.is_group:
            state = self.tr("{0}, shown") if self.is_expanded(row_index) else self.tr("{0}, hidden")
            yield state.format(labels.format_edition_count(len(row.records)))
        for contribution in row.hit.shares:
            yield f"{contribution.label}: {labels.format_score(contribution.value)}"

    @property
    def _loaded_blocks(self) -> dict[int, list[ResultRow]]:
        """The loaded rows by block index, including the first page."""
        return {0: self.result.rows} | self._blocks if self.result else {}

    def _locate_row(self, row_index: int) -> tuple[int, int | None]:
        """Return the hit index of row `row_index`, and its index among that hit's editions if it is one."""
        for hit_index, editions in self._editions.items():
            if row_index <= hit_index:
                break
            if row_index <= hit_index + len(editions):
                return hit_index, row_index - hit_index - 1
            row_index -= len(editions)
        return row_index, None

    def _get_row_index(self, hit_index: int) -> int:
        """Return the index of the row of the hit `hit_index`."""
        return hit_index + sum(len(rows) for index, rows in self._editions.items() if index < hit_index)

    def _expose_hits(self, hit_count: int) -> None:
        """Append rows until `hit_count` hits have one."""
        if hit_count > self._exposed_count:
            self.beginInsertRows(_ROOT, self.rowCount(), self._get_row_index(hit_count) - 1)
            self._exposed_count = hit_count
            self.endInsertRows()

    def _append_closest(self, result: ResultPage) -> None:
        """Append the rows of the closest others in `result`, whose matches are already listed."""
        self.result, self._hit_count = result, result.row_count
        self._expose_hits(self._hit_count)

    def _insert_editions(self, hit_index: int, rows: list[ResultRow]) -> None:
        """Insert `rows` below the hit `hit_index`."""
        row_index = self._get_row_index(hit_index)
        self.beginInsertRows(_ROOT, row_index + 1, row_index + len(rows))
        self._editions = dict(sorted((self._editions | {hit_index: rows}).items()))
        self.endInsertRows()
        self.dataChanged.emit(self.index(row_index), self.index(row_index))

    def _clear_requests(self) -> None:
        """Forget the pending requests. Opening a catalogue cancels them, even if it fails."""
        self._fetching_for, self._requested_blocks = None, []

    def _fetch_next_block(self) -> None:
        """Fetch the most recently requested block. One runs at a time, so a new search never waits for
        several.
        """
        if (result := self.result) and self._requested_blocks and self._fetching_for is not result:
            self._fetching_for, block_index = result, self._requested_blocks[-1]
            self._catalogue.submit(
                "pages",
                lambda catalogue: fetch_block(catalogue, result, block_index),
                lambda block: self._on_block_fetched(result, block_index, block),
                self._on_fetch_failed,
            )

    def _on_fetch_failed(self, message: str) -> None:
        """Show `message` in the status bar. Closing a dialog would repaint and re-request the rows."""
        self._clear_requests()
        self._messages.status.emit(message)

    def _on_block_fetched(self, result: ResultPage, block_index: int, block: RowBlock) -> None:
        """Cache `block` under `block_index`, unless `result` has been replaced."""
        if result is not self.result:
            return
        self._fetching_for = None
        self._requested_blocks = [other for other in self._requested_blocks if other != block_index]
        self._blocks = dict(list((self._blocks | {block_index: block.rows}).items())[-_MAX_CACHED_BLOCKS:])
        self._fetch_timer.start()
        if block.row_count > self._hit_count:  # The block has reached the closest others.
            was_complete, self._hit_count = self._exposed_count == self._hit_count, block.row_count
            self._expose_hits(self._hit_count if was_complete else 0)
        first, end = (
            min(index * BLOCK_SIZE, self._exposed_count) for index in (block_index, block_index + 1)
        )
        self.dataChanged.emit(
            self.index(self._get_row_index(first)), self.index(self._get_row_index(end) - 1)
        )
