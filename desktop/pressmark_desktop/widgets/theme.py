"""Colors and fonts, derived from the current palette so that light and dark themes both work."""

from collections.abc import Callable
from functools import lru_cache, wraps
from importlib.resources import files

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontInfo, QGuiApplication, QIcon, QPalette

Role = QPalette.ColorRole

# Hues that remain distinguishable with the common kinds of color blindness.
_LIGHT_SERIES_COLORS = (
    "#2f7fc1",
    "#e0912f",
    "#2a9d78",
    "#c66a9f",
    "#7a68c9",
    "#c9573a",
    "#3fa9c2",
    "#9a9a2e",
)
_DARK_SERIES_COLORS = ("#5ea6e0", "#e8a854", "#4dbd98", "#db8bb9", "#a193e6", "#e57f63", "#6cc7db", "#bcbc55")

# Each role in light and in dark, for platforms that cannot switch by themselves.
_PALETTES = {
    Role.Window: ("#f3f3f2", "#333438"),
    Role.Base: ("#ffffff", "#1f2022"),
    Role.AlternateBase: ("#f7f7f6", "#26272a"),
    Role.WindowText: ("#1c1d1f", "#e6e6e4"),
    Role.Text: ("#1c1d1f", "#e6e6e4"),
    Role.ButtonText: ("#1c1d1f", "#e6e6e4"),
    Role.Highlight: ("#2f6fb5", "#3d7dc4"),
    Role.Accent: ("#2f6fb5", "#3d7dc4"),
    Role.HighlightedText: ("#ffffff", "#ffffff"),
    Role.Link: ("#1d5da3", "#82b6ee"),
    Role.PlaceholderText: ("#66686c", "#a2a4a8"),
}


def set_appearance(name: str) -> None:
    """Apply the color scheme `name`: "light", "dark" or "system"."""
    schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
    hints = QGuiApplication.styleHints()
    QGuiApplication.setPalette(QPalette())
    hints.setColorScheme(schemes.get(name, Qt.ColorScheme.Unknown))
    if name in schemes and hints.colorScheme() != schemes[name]:
        QGuiApplication.setPalette(_create_palette(dark=name == "dark"))


def _create_palette(dark: bool) -> QPalette:
    """Return the built-in light or `dark` palette."""
    palette = QPalette(QColor("#414247" if dark else "#f6f6f5"))
    for role, colors in _PALETTES.items():
        palette.setColor(role, QColor(colors[dark]))
    for role in (Role.WindowText, Role.Text, Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor("#77797d" if dark else "#a5a6a8"))
    return palette


def _cache_per_palette[**Given](function: Callable[Given, QColor]) -> Callable[Given, QColor]:
    """Memoize `function` until the palette changes. Computing colors was a quarter of the paint time."""
    cached: Callable[..., QColor] = lru_cache(256)(
        lambda _palette, *args, **kwargs: function(*args, **kwargs)
    )

    @wraps(function)
    def wrapper(*args: Given.args, **kwargs: Given.kwargs) -> QColor:
        return cached(QGuiApplication.palette().cacheKey(), *args, **kwargs)

    return wrapper


@_cache_per_palette
def get_color(role: QPalette.ColorRole) -> QColor:
    """Return the active palette's color for `role`."""
    return QGuiApplication.palette().color(QPalette.ColorGroup.Active, role)


def is_dark() -> bool:
    """Return whether the current palette is dark."""
    return get_color(Role.Base).lightness() < 128


def blend(color: QColor, opacity: float) -> QColor:
    """Return `color` blended with the background at `opacity`, from 0 to 1."""
    background = get_color(Role.Base)
    return QColor.fromRgbF(
        background.redF() + (color.redF() - background.redF()) * opacity,
        background.greenF() + (color.greenF() - background.greenF()) * opacity,
        background.blueF() + (color.blueF() - background.blueF()) * opacity,
    )


@_cache_per_palette
def get_secondary_color() -> QColor:
    """Return the color of secondary text."""
    return blend(get_color(Role.Text), 0.64)


@_cache_per_palette
def get_byline_color() -> QColor:
    """Return a text color between primary and secondary."""
    return blend(get_color(Role.Text), 0.8)


@_cache_per_palette
def get_separator_color() -> QColor:
    """Return the color of separator lines."""
    return blend(get_color(Role.Text), 0.12)


@_cache_per_palette
def get_selection_color() -> QColor:
    """Return the background color of a selected row."""
    return blend(get_color(Role.Highlight), 0.28 if is_dark() else 0.14)


@_cache_per_palette
def get_series_color(color_index: int) -> QColor:
    """Return the categorical color `color_index`, used for query terms and plot series."""
    colors = _DARK_SERIES_COLORS if is_dark() else _LIGHT_SERIES_COLORS
    return QColor(colors[color_index % len(colors)])


@_cache_per_palette
def get_contribution_color(color_index: int, has_terms: bool) -> QColor:
    """Return the bar color of a score contribution: its term's color, or grey if it has no terms."""
    return get_series_color(color_index) if has_terms else blend(get_color(Role.Text), 0.42)


@_cache_per_palette
def get_highlight_color(color_index: int) -> QColor:
    """Return the background color of a matched term."""
    return blend(get_series_color(color_index), 0.3 if is_dark() else 0.2)


def get_link_color() -> QColor:
    """Return the color of links."""
    return QColor(_PALETTES[Role.Link][is_dark()])


def get_warning_color() -> QColor:
    """Return the accent color of warnings."""
    return get_series_color(1)


def get_availability_color(state: str) -> QColor:
    """Return the marker color of the `Copy.availability` value `state`."""
    if not state:
        return get_secondary_color()
    return get_series_color({"available": 2, "lost": 5, "withdrawn": 5, "unavailable": 5}.get(state, 1))


def derive_font(base: QFont, scale: float = 1.0, *, bold: bool = False) -> QFont:
    """Return a copy of `base` with its size multiplied by `scale`."""
    result = QFont(base)
    # A font that the platform sized in pixels has a point size of -1.
    point_size = base.pointSizeF() if base.pointSizeF() > 0 else QFontInfo(base).pointSizeF()
    result.setPointSizeF(point_size * scale)
    result.setBold(bold)
    return result


def load_icon() -> QIcon:
    """Return the application icon."""
    return QIcon(str(files("pressmark_data") / "icons" / "pressmark.svg"))
