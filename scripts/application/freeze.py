"""Make the application directory, with its kernels compiled. `python3 run.py build` runs this.

cx_Freeze brings its own interpreter, so this also works under a Python that has no shared library.
"""

import os
import pkgutil
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterable
from importlib.metadata import Distribution, distribution, packages_distributions
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import PySide6
from cx_Freeze import Executable, Freezer
from packaging.requirements import Requirement
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

SCRIPT_DIRECTORY = Path(__file__).resolve().parent
PROJECT = SCRIPT_DIRECTORY.parents[1]
OUTPUT_DIRECTORY = PROJECT / "dist" / "Pressmark"
IS_WINDOWS = os.name == "nt"

OWN_PACKAGES = {"pressmark", "pressmark_data", "pressmark_desktop"}
TRACED_PACKAGES = {"llvmlite", "numba", "numpy", "PySide6", "scipy", "shiboken6"}
"""Too large to take whole, so only their imported modules are. Other packages load their parts by name."""
QT_MODULES = {"Core", "Gui", "OpenGL", "OpenGLWidgets", "PrintSupport", "Svg", "SvgWidgets", "Widgets"}
UNUSED_MODULES = (
    "zstandard._cffi",
    "zstandard.backend_cffi",
    "numba.cuda.tests",
    "numba.tests",
    "pyqtgraph.examples",
    "pyqtgraph.opengl",
    "tkinter",
)
UNUSED_QT_FILES = (
    *("*eglfs*", "*qpdf*", "*virtualkeyboard*", "*wayland-compositor*"),
    *("*Qt6Designer*", "*Qt6Qml*", "*Qt6Quick*", "*qtquick*", "opengl32sw.dll"),
)
CODEC_MODULES = (
    "_multibytecodec",
    *(f"_codecs_{name}" for name in ("cn", "hk", "iso2022", "jp", "kr", "tw")),
)
"""The East Asian codecs import these, and chardet looks all of them up when it loads."""


def resolve_distributions(requirements: Iterable[str]) -> dict[str, Distribution]:
    """Return by name the installed distributions that `requirements` need, directly or not."""
    distributions, pending, visited = {}, [*map(Requirement, requirements)], set()
    while pending:
        requirement = pending.pop()
        installed = distribution(requirement.name)
        distributions[installed.name] = installed
        for extra in ("", *requirement.extras):
            if (installed.name, extra) not in visited:
                visited.add((installed.name, extra))
                children = map(Requirement, installed.requires or ())
                pending += [
                    item for item in children if not item.marker or item.marker.evaluate({"extra": extra})
                ]
    return distributions


def partition_packages(distribution_names: set[str]) -> tuple[set[str], set[str]]:
    """Return the top-level packages of `distribution_names`, and those of extras and development tools."""
    required, others, ignored = set(), set(), OWN_PACKAGES | sys.stdlib_module_names
    for package, owners in packages_distributions().items():
        # Metadata also names data directories, and modules that are really inside a package.
        if "." not in package and package not in ignored and (spec := find_spec(package)) and spec.origin:
            (others if distribution_names.isdisjoint(owners) else required).add(package)
    return required, others


def list_unused_qt_modules() -> list[str]:
    """Return the modules that QtPy and pyqtgraph merely offer, each of which would bring its libraries."""
    names = (module.name for module in pkgutil.iter_modules(PySide6.__path__))
    return [f"PySide6.{name}" for name in names if name.startswith("Qt") and name[2:] not in QT_MODULES]


def write_icon(path: Path) -> Path:
    """Render the application's SVG icon to the Windows icon file `path`, and return that."""
    reader = QImageReader(str(PROJECT / "resources" / "pressmark_data" / "icons" / "pressmark.svg"))
    reader.setScaledSize(QSize(256, 256))
    if not reader.read().save(str(path)):
        sys.exit(f"Qt could not write {path}: {reader.errorString()}")
    return path


def create_executables() -> list[Executable]:
    """Return the programs. On Windows, only `pressmark` opens a console."""
    script = SCRIPT_DIRECTORY / "start.py"
    if not IS_WINDOWS:
        return [Executable(script, target_name=name) for name in ("pressmark", "pressmark-desktop")]
    icon = write_icon(OUTPUT_DIRECTORY.with_name("pressmark.ico"))
    bases = {"pressmark": "console", "pressmark-background": "gui", "pressmark-desktop": "gui"}
    return [Executable(script, base=base, target_name=name, icon=icon) for name, base in bases.items()]


def copy_metadata(distributions: Iterable[Distribution]) -> None:
    """Copy each distribution's version and licences, but not the files that name this computer's paths."""
    for installed in distributions:
        for file in installed.files or ():
            if file.parts[0].endswith(".dist-info") and file.name not in ("RECORD", "direct_url.json"):
                target = OUTPUT_DIRECTORY / "lib" / file
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file.locate(), target)


def main() -> None:
    """Freeze the programs and the libraries that they require, then compile the kernels with the result."""
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    distributions = resolve_distributions(project["dependencies"])
    required, others = partition_packages(set(distributions))
    OUTPUT_DIRECTORY.parent.mkdir(exist_ok=True)
    # cx_Freeze follows imports recursively, with several frames for each module in a chain.
    sys.setrecursionlimit(10_000)
    Freezer(
        create_executables(),
        packages=["encodings", *sorted((OWN_PACKAGES | required) - TRACED_PACKAGES)],
        includes=list(CODEC_MODULES),
        excludes=[*others, *UNUSED_MODULES, *list_unused_qt_modules()],
        include_files=[(PROJECT / "docs", "lib/pressmark_data/docs")],
        bin_excludes=list(UNUSED_QT_FILES),
        # Installing Microsoft's C++ runtime for the whole system would need an administrator.
        include_msvcr=True,
        replace_paths=[("*", "")],
        target_dir=OUTPUT_DIRECTORY,
        silent=2,
    ).freeze()
    copy_metadata([*distributions.values(), distribution("pressmark")])
    with TemporaryDirectory() as home:
        command = [OUTPUT_DIRECTORY / "pressmark", "warm-up"]
        subprocess.run(command, env=os.environ | {"PRESSMARK_HOME": home}, check=True)


if __name__ == "__main__":
    main()
