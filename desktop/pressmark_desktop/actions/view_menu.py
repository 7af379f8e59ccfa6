"""The View menu: focus shortcuts, grouping, the staff view, the color scheme and the text size."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QCoreApplication
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from pressmark_desktop.actions.menu import Menu
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.models.settings import Settings
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.text_size import TEXT_SCALES, get_text_scale, set_text_scale


class ViewMenu(Menu):
    """Moves the focus to each of `focus_targets`, and switches the catalogue view and appearance."""

    def __init__(
        self,
        parent: QWidget,
        controllers: Controllers,
        settings: Settings,
        focus_targets: Sequence[tuple[str, Callable[[], object]]],
    ) -> None:
        super().__init__(parent, controllers, QCoreApplication.translate("ViewMenu", "&View"))
        self._settings = settings
        for number, (text, focus) in enumerate(focus_targets, 1):
            self.add_action(text, focus, f"Ctrl+{number}")
        self.addSeparator()
        self.add_action(
            self.tr("&Group editions"),
            lambda: self._search.set_grouping_enabled(not self._search.is_grouping_enabled),
            "Ctrl+G",
            enabled_if=lambda: self._search.can_group,
            checked_if=lambda: self._search.is_grouping_enabled and self._search.can_group,
        )
        self.add_action(
            self.tr("&Staff view"),
            lambda: self._catalogue.reopen("public" if self._catalogue.is_staff_view else "staff"),
            enabled_if=self.is_open,
            checked_if=lambda: self._catalogue.is_staff_view,
        )
        menu = self.add_submenu(self.tr("&Appearance"))
        for name, text in {
            "system": self.tr("As the &system"),
            "light": self.tr("&Light"),
            "dark": self.tr("&Dark"),
        }.items():
            self.add_action(
                text,
                partial(self._set_appearance, name),
                checked_if=partial(self._has_appearance, name),
                menu=menu,
            )
        menu = self.add_submenu(self.tr("&Text size"))
        larger = self.add_action(self.tr("&Larger"), partial(self._step_text_scale, 1), menu=menu)
        larger.setShortcuts([QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")])
        self.add_action(self.tr("&Smaller"), partial(self._step_text_scale, -1), "Ctrl+-", menu=menu)
        self.add_action(self.tr("&Normal"), partial(self._set_text_scale, 1.0), "Ctrl+0", menu=menu)

    def _step_text_scale(self, step: int) -> None:
        """Move by `step` among `TEXT_SCALES`, stopping at either end."""
        index = bisect_left(TEXT_SCALES, get_text_scale()) + step
        self._set_text_scale(TEXT_SCALES[min(max(index, 0), len(TEXT_SCALES) - 1)])

    def _set_text_scale(self, scale: float) -> None:
        """Save and apply the text size `scale`."""
        self._settings.set_value("text_scale", scale)
        set_text_scale(scale)
        self._messages.status.emit(self.tr("Text size: {0}%").format(round(scale * 100)))

    def _has_appearance(self, name: str) -> bool:
        """Return whether `name` is the configured color scheme."""
        return self._settings.get_text("appearance", "system") == name

    def _set_appearance(self, name: str) -> None:
        """Save and apply the color scheme `name`."""
        self._settings.set_value("appearance", name)
        theme.set_appearance(name)
