"""Back and Forward navigation between searches."""

from pressmark_desktop.models.search_state import SearchState


class NavigationHistory:
    """The Back and Forward stack. Consecutive changes with the same merge key are one step."""

    MAX_LENGTH = 200

    def __init__(self, first: SearchState) -> None:
        self._steps = [first]
        self._index = 0
        self.merge_key = ""

    @property
    def current(self) -> SearchState:
        """The search at the current index."""
        return self._steps[self._index]

    def push(self, search: SearchState, merge_key: str = "") -> None:
        """Make `search` current and drop the forward steps. It replaces the current step if `merge_key` is
        unchanged.
        """
        is_merged = bool(merge_key) and merge_key == self.merge_key
        self._steps = [*self._steps[: self._index + (not is_merged)], search][-self.MAX_LENGTH :]
        self._index = len(self._steps) - 1
        self.merge_key = merge_key

    def end_merge(self) -> None:
        """Make the next change a new step."""
        self.merge_key = ""

    def can_move(self, offset: int) -> bool:
        """Return whether there is a step `offset` from the current one."""
        return 0 <= self._index + offset < len(self._steps)

    def move(self, offset: int) -> None:
        """Move back (negative `offset`) or forward."""
        self._index += offset
        self.merge_key = ""
