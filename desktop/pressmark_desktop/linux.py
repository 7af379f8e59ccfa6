"""The shared libraries that Qt needs from a Linux system, and the packages that supply them.

run.py loads this file before anything is installed, so it imports only the standard library.
"""

import ctypes
import os
import sys
from collections.abc import Iterable
from typing import NamedTuple

NO_DISPLAY_MESSAGE = (
    "Pressmark cannot open its window because there is no display: neither DISPLAY nor WAYLAND_DISPLAY "
    "is set.\nStart it from a desktop, or use the `pressmark` command, which needs no display."
)


class SharedLibrary(NamedTuple):
    """A library's soname, and its package for apt-get (Debian, Ubuntu) and for dnf (Fedora)."""

    soname: str
    apt_package: str
    dnf_package: str


BASE_LIBRARIES = (
    SharedLibrary("libEGL.so.1", "libegl1", "libglvnd-egl"),
    SharedLibrary("libGL.so.1", "libgl1", "libglvnd-glx"),
    SharedLibrary("libX11.so.6", "libx11-6", "libX11"),
    SharedLibrary("libdbus-1.so.3", "libdbus-1-3", "dbus-libs"),
    SharedLibrary("libfontconfig.so.1", "libfontconfig1", "fontconfig"),
    SharedLibrary("libfreetype.so.6", "libfreetype6", "freetype"),
    SharedLibrary("libglib-2.0.so.0", "libglib2.0-0", "glib2"),
    SharedLibrary("libxkbcommon.so.0", "libxkbcommon0", "libxkbcommon"),
    SharedLibrary("libzstd.so.1", "libzstd1", "libzstd"),
)
X11_LIBRARIES = (
    SharedLibrary("libX11-xcb.so.1", "libx11-xcb1", "libX11-xcb"),
    SharedLibrary("libxcb-cursor.so.0", "libxcb-cursor0", "xcb-util-cursor"),
    SharedLibrary("libxcb-icccm.so.4", "libxcb-icccm4", "xcb-util-wm"),
    SharedLibrary("libxcb-image.so.0", "libxcb-image0", "xcb-util-image"),
    SharedLibrary("libxcb-keysyms.so.1", "libxcb-keysyms1", "xcb-util-keysyms"),
    SharedLibrary("libxcb-randr.so.0", "libxcb-randr0", "libxcb"),
    SharedLibrary("libxcb-render-util.so.0", "libxcb-render-util0", "xcb-util-renderutil"),
    SharedLibrary("libxcb-render.so.0", "libxcb-render0", "libxcb"),
    SharedLibrary("libxcb-shape.so.0", "libxcb-shape0", "libxcb"),
    SharedLibrary("libxcb-shm.so.0", "libxcb-shm0", "libxcb"),
    SharedLibrary("libxcb-sync.so.1", "libxcb-sync1", "libxcb"),
    SharedLibrary("libxcb-util.so.1", "libxcb-util1", "xcb-util"),
    SharedLibrary("libxcb-xfixes.so.0", "libxcb-xfixes0", "libxcb"),
    SharedLibrary("libxcb-xkb.so.1", "libxcb-xkb1", "libxcb"),
    SharedLibrary("libxkbcommon-x11.so.0", "libxkbcommon-x11-0", "libxkbcommon-x11"),
)
WAYLAND_LIBRARIES = (
    SharedLibrary("libwayland-client.so.0", "libwayland-client0", "libwayland-client"),
    SharedLibrary("libwayland-cursor.so.0", "libwayland-cursor0", "libwayland-cursor"),
)


def has_no_display() -> bool:
    """Return whether this is Linux and the environment names neither a display nor a Qt platform."""
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform == "linux" and not any(os.environ.get(name) for name in names)


def find_missing_libraries() -> list[SharedLibrary]:
    """Return the libraries that Qt needs for this environment's display and that cannot be loaded."""
    if sys.platform != "linux":
        return []
    required = list(BASE_LIBRARIES)
    if os.environ.get("DISPLAY"):
        required += X11_LIBRARIES
    if os.environ.get("WAYLAND_DISPLAY"):
        required += WAYLAND_LIBRARIES
    return [library for library in required if not _can_load(library.soname)]


def list_packages(libraries: Iterable[SharedLibrary], package_manager: str) -> list[str]:
    """Return the sorted names of the packages of `libraries`, for `package_manager` "apt-get" or "dnf"."""
    return sorted(
        {library.dnf_package if package_manager == "dnf" else library.apt_package for library in libraries}
    )


def format_installation_advice(missing: list[SharedLibrary]) -> str:
    """Return a message with the commands that install `missing`, or "" if that is empty."""
    if not missing:
        return ""
    return (
        "Pressmark cannot open its window because this system lacks libraries that Qt needs. "
        "Install them with\n\n"
        f"  Debian, Ubuntu:  sudo apt install {' '.join(list_packages(missing, 'apt-get'))}\n"
        f"  Fedora:          sudo dnf install {' '.join(list_packages(missing, 'dnf'))}\n"
    )


def _can_load(soname: str) -> bool:
    """Return whether the dynamic linker can load `soname`."""
    try:
        ctypes.CDLL(soname)
    except OSError:
        return False
    return True
