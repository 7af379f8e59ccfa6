"""Sliders for field weights and ranker parameters, which re-rank while they are dragged."""

import math
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QSlider, QWidget
lazy import msgspec

import pressmark
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.text import labels
from pressmark_desktop.views.facets.profile_saving import save_profile_as
from pressmark_desktop.widgets.buttons import create_button
from pressmark_desktop.widgets.check_boxes import CheckBox
from pressmark_desktop.widgets.collapsible_section import CollapsibleSection
from pressmark_desktop.widgets.layouts import create_column, create_row, replace_widgets, wrap_layout
from pressmark_desktop.widgets.message_boxes import ask_name
from pressmark_desktop.widgets.scroll_area import VerticalScrollArea
from pressmark_desktop.widgets.text_labels import ElidedLabel, to_tooltip
from pressmark_desktop.widgets.text_size import set_width_in_digits

_MAIN_FIELDS = ("title", "author", "subject", "abstract")
_SLIDER_STEPS = 100
_MAX_VALUE = 1_000_000


class ValueSlider(QWidget):
    """A slider from `low` to `high`, with a spin box that also accepts larger values."""

    value_changed = Signal(float)
    description_requested = Signal(str)

    def __init__(
        self, name: str, description: str, low: float, high: float, logarithmic: bool = False
    ) -> None:
        super().__init__()
        self._description = description
        self._to_scale: Callable[[float], float] = math.log if logarithmic else float
        self._from_scale: Callable[[float], float] = math.exp if logarithmic else float
        self._low, self._span = self._to_scale(low), self._to_scale(high) - self._to_scale(low)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(_SLIDER_STEPS)
        self.spin_box = QDoubleSpinBox(decimals=0 if high > 100 else 2, maximum=_MAX_VALUE)
        self.spin_box.setKeyboardTracking(False)
        self.spin_box.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.spin_box.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.spin_box.setSingleStep((high - low) / _SLIDER_STEPS)
        set_width_in_digits(self.spin_box, 7)
        caption = ElidedLabel(name)
        set_width_in_digits(caption, 10)
        self.setLayout(create_row(caption, self.slider, self.spin_box, spacing=4))
        for widget in (self.slider, self.spin_box):
            widget.setAccessibleName(name)
            widget.setAccessibleDescription(description)
            widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            widget.installEventFilter(self)
        self.setToolTip(to_tooltip(description))
        self.slider.valueChanged.connect(self._on_slider_moved)
        self.spin_box.valueChanged.connect(self.value_changed)

    def set_value(self, value: float) -> None:
        """Display `value` without emitting `value_changed`."""
        with QSignalBlocker(self.slider), QSignalBlocker(self.spin_box):
            self.spin_box.setValue(value)
            if not self.slider.isSliderDown():
                clamped = max(value, self._from_scale(self._low))
                self.slider.setValue(
                    round((self._to_scale(clamped) - self._low) / self._span * _SLIDER_STEPS)
                )

    def eventFilter(self, control: QObject, event: QEvent) -> bool:
        """Emit the description on hover or focus, and ignore the wheel while unfocused."""
        if event.type() in (QEvent.Type.Enter, QEvent.Type.FocusIn):
            self.description_requested.emit(self._description)
        if event.type() == QEvent.Type.Wheel and isinstance(control, QWidget) and not control.hasFocus():
            event.ignore()  # The wheel is scrolling the pane, and must not change the ranking as it passes.
            return True
        return False

    def _on_slider_moved(self, step: int) -> None:
        """Set the spin box to the value at slider position `step`."""
        self.spin_box.setValue(self._from_scale(self._low + self._span * step / _SLIDER_STEPS))


class WeightsPane(QWidget):
    """The ranking controls of the current search."""

    def __init__(self, controllers: Controllers) -> None:
        super().__init__()
        self._controllers = controllers
        self._catalogue = controllers.catalogue
        self._search = controllers.search
        self._messages = controllers.messages
        self._ranker: pressmark.RankerInfo | None = None
        description = self.tr(
            "How much a word counts when it is in the {0}. At 0, that field is not searched."
        )
        self.fields = {
            field: self._bind_slider(
                "weights", field, ValueSlider(name, description.format(name.lower()), 0, 10)
            )
            for field, name in ((field, labels.format_field(field)) for field in pressmark.TEXT_FIELDS)
        }
        self.parameters: dict[str, ValueSlider] = {}
        self._parameter_rows = create_column(spacing=2)
        self.match_all_box = CheckBox(self.tr("Require every word"))
        self.match_all_box.clicked.connect(
            lambda is_checked: self._set_option("match", "all" if is_checked else "any")
        )
        self.stemming_box = CheckBox(self.tr("Find other forms of a word"))
        self.stemming_box.setToolTip(self.tr("So that “survey” also finds “surveys” and “surveying”"))
        self.stemming_box.clicked.connect(partial(self._set_option, "stemming"))
        self.reset_button = create_button(self.tr("Reset"), self._reset_overrides)
        self.save_button = create_button(self.tr("Save as profile…"), self.save_profile)

        secondary_fields = [control for field, control in self.fields.items() if field not in _MAIN_FIELDS]
        more = create_column(
            *secondary_fields, self._parameter_rows, self.match_all_box, self.stemming_box, spacing=2
        )
        self.more_section = CollapsibleSection(
            "more-weights", self.tr("More fields and settings"), wrap_layout(more), secondary=True
        )
        self._scroll_area = VerticalScrollArea(fit_content=True)
        main_layout = create_column(
            *(self.fields[field] for field in _MAIN_FIELDS), self.more_section, None, spacing=2
        )
        self._scroll_area.set_content(main_layout)
        self.setLayout(
            create_column(self._scroll_area, create_row(self.reset_button, self.save_button), spacing=4)
        )
        self.setContentsMargins(16, 2, 4, 0)
        controllers.search.options_changed.connect(self._sync_from_search)

    def save_profile(self) -> None:
        """Ask for a name and save the current settings as a profile."""
        ask_name(self, self.tr("Save as profile"), "", self._save_as)

    def _bind_slider(self, option: str, name: str, control: ValueSlider) -> ValueSlider:
        """Connect `control` to the entry `name` of the search option `option`, and return it."""
        control.value_changed.connect(partial(self._set_entry, option, name))
        control.description_requested.connect(self._messages.status)
        control.slider.sliderReleased.connect(lambda: self._search.history.end_merge())
        return control

    def _set_entry(self, option: str, name: str, value: float) -> None:
        """Set the entry `name` of `option` ("weights" or "params") to `value`."""
        values = {**getattr(self._search.state, option), name: value}
        self._search.update(f"{option} {name}", **{option: values})

    def _set_option(self, option: str, value: object) -> None:
        """Override `option` with `value`, or clear the override if it equals the profile's."""
        is_default = value == getattr(self._search.profile, option, None)
        self._search.update("", **{option: None if is_default else value}, suggested_options=())

    def _reset_overrides(self) -> None:
        """Return to the profile's weights, parameters and matching."""
        self._search.update(weights={}, params={}, match=None, stemming=None)

    def _get_parameter_values(self) -> dict[str, float]:
        """Return the ranker's effective parameters: defaults, then the profile's, then the search's."""
        profile, ranker = self._search.profile, self._ranker
        assert profile and ranker
        values = {parameter.name: parameter.default for parameter in ranker.parameters}
        return (
            values
            | dict(profile.params if profile.ranker == ranker.name else {})
            | dict(self._search.state.params)
        )

    def _sync_from_search(self) -> None:
        """Display the effective options, rebuilding the parameter sliders if the ranker changed."""
        search = self._search.state
        if not (self._catalogue.info and self._search.profile):
            return
        ranker = self._catalogue.info.rankers.get(self._search.get_option("ranker"))
        if ranker is None:
            return
        if ranker != self._ranker:
            self._ranker = ranker
            self.parameters = {
                parameter.name: self._bind_slider(
                    "params",
                    parameter.name,
                    ValueSlider(
                        labels.format_parameter(parameter.name),
                        parameter.description,
                        parameter.low,
                        parameter.high,
                        parameter.logarithmic,
                    ),
                )
                for parameter in ranker.parameters
            }
            replace_widgets(self._parameter_rows, self.parameters.values())
        for field, control in self.fields.items():
            control.set_value(search.weights.get(field, self._search.profile.weights[field]))
        values = self._get_parameter_values()
        for name, control in self.parameters.items():
            control.set_value(values[name])
        self.match_all_box.setChecked(self._search.get_option("match") == "all")
        self.stemming_box.setChecked(self._search.get_option("stemming"))
        self.reset_button.setEnabled(
            bool(search.weights or search.params or search.match or search.stemming is not None)
        )

    def _save_as(self, name: str) -> None:
        """Save the effective options as the profile `name`."""
        if not (self._catalogue.info and self._search.profile):
            return
        profile = msgspec.structs.replace(
            self._search.profile,
            name=name,
            description=self.tr("Saved from the window."),
            weights={**self._search.profile.weights, **self._search.state.weights},
            params=self._get_parameter_values(),
            **{
                option: self._search.get_option(option)
                for option in ("ranker", "match", "stemming", "feedback")
            },
        )
        save_profile_as(self, self._controllers, profile, name)
