"""Create or update a Qt Linguist file with the window's text and the engine's messages.

python scripts/update_translations.py pressmark_fr.ts
"""

import argparse
import ast
import shutil
import subprocess
import sysconfig
import tempfile
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pressmark.collection import REPORT_FACETS
from pressmark.formats import COLUMN_FIELDS
from pressmark.i18n import get_source_text
from pressmark_desktop.models.library_systems import read_library_systems
from pressmark_desktop.translation import ENGINE_CONTEXT

ROOT = Path(__file__).resolve().parents[1]


def iter_source_texts(path: Path) -> Iterator[str]:
    """Yield the source text of each template string in the Python file `path`."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.TemplateStr):
            literals = [""]
            for part in node.values:
                if isinstance(part, ast.Constant):
                    literals[-1] += str(part.value)
                else:
                    literals.append("")
            yield get_source_text(tuple(literals))


def iter_data_labels() -> Iterator[str]:
    """Yield the labels that the engine reads from its data files or derives from field names."""
    yield from COLUMN_FIELDS.values()
    yield from (*REPORT_FACETS, *REPORT_FACETS.values())
    for path in sorted((ROOT / "resources" / "pressmark_data" / "profiles").glob("*.toml")):
        yield tomllib.loads(path.read_text(encoding="utf-8"))["description"]


@cache
def list_engine_messages() -> list[str]:
    """Return the distinct source texts of the engine, in the order of its files."""
    texts = (text for path in sorted((ROOT / "engine").rglob("*.py")) for text in iter_source_texts(path))
    return list(dict.fromkeys((*texts, *iter_data_labels())))


def update_translation_file(path: Path) -> None:
    """Add new source texts to the .ts file `path`, keeping its translations."""
    lupdate = shutil.which("pyside6-lupdate", path=sysconfig.get_path("scripts")) or "pyside6-lupdate"
    with tempfile.TemporaryDirectory() as directory:
        # lupdate does not read template strings, so it is given each as a call that it knows.
        calls = (f"translate({ENGINE_CONTEXT!r}, {text!r})\n" for text in list_engine_messages())
        Path(directory, "engine.py").write_text("".join(calls), encoding="utf-8")
        calls = (
            f"translate('library_systems', {text!r})\n"
            for system in read_library_systems().values()
            for text in (system.name, *system.export, system.harvest)
            if text
        )
        Path(directory, "library_systems.py").write_text("".join(calls), encoding="utf-8")
        options = ["-extensions", "py", "-locations", "none"]
        subprocess.run([lupdate, *options, ROOT / "desktop", directory, "-ts", path], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("file", type=Path, help="the .ts file, named for its language")
    update_translation_file(parser.parse_args().file)
