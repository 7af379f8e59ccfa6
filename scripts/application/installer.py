"""Pack the Windows application directory as an installer, with NSIS. `py run.py installer` runs this."""

import argparse
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

SCRIPT_DIRECTORY = Path(__file__).resolve().parent
PROJECT = SCRIPT_DIRECTORY.parents[1]
OUTPUT_DIRECTORY = PROJECT / "dist"


def find_compiler() -> str:
    """Return the path of makensis, whose own installer does not put it on the PATH."""
    default_directory = Path(os.environ.get("PROGRAMFILES(X86)", "/"), "NSIS")
    compiler = shutil.which("makensis") or shutil.which("makensis", path=default_directory)
    return compiler or sys.exit("NSIS is not installed. Run: winget install NSIS.NSIS")


def format_deletions(application: Path) -> str:
    """Return NSIS commands that delete what `application` holds, and nothing that a user keeps beside it."""
    return "".join(
        f'{"RMDir /r" if path.is_dir() else "Delete"} "$INSTDIR\\{path.name}"\n'
        for path in sorted(application.iterdir())
    )


def main() -> int:
    """Write dist/Pressmark-VERSION-setup.exe, and return the exit status of makensis."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compressor", choices=("lzma", "zlib"), default="lzma", help="zlib is much faster")
    options = parser.parse_args()
    version = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    application, deletions = OUTPUT_DIRECTORY / "Pressmark", OUTPUT_DIRECTORY / "deletions.nsh"
    deletions.write_text(format_deletions(application), encoding="utf-8")
    definitions = {
        "APPLICATION": application,
        "COMPRESSOR": options.compressor,
        "DELETIONS": deletions,
        "ICON": OUTPUT_DIRECTORY / "pressmark.ico",
        "OUTPUT": OUTPUT_DIRECTORY / f"Pressmark-{version}-setup.exe",
        "SIZE_KB": sum(path.stat().st_size for path in application.rglob("*")) // 1024,
        "VERSION": version,
    }
    arguments = [f"-D{name}={value}" for name, value in definitions.items()]
    return subprocess.call([find_compiler(), "-V2", "-WX", *arguments, SCRIPT_DIRECTORY / "installer.nsi"])


if __name__ == "__main__":
    sys.exit(main())
