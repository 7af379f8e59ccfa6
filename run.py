"""Set Pressmark up in .venv, with nothing but Python, and run it.

    python3 run.py [CATALOGUE]          open the window
    python3 run.py test [OPTION...]     run the tests, passing the options to pytest
    python3 run.py cli COMMAND...       run the command line
    python3 run.py build                make dist/Pressmark, which runs without Python
    py run.py installer                 on Windows with NSIS, also make dist/Pressmark-VERSION-setup.exe
    python3 run.py install [EXTRA...]   only install, with extras such as lint or benchmark

On Windows, type py for python3. On Linux, the first two also install the system libraries that Qt lacks.
"""

import hashlib
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
INSTALL_STAMP = VENV / "pressmark-installed.txt"
QT_REQUIREMENTS = ROOT / "desktop" / "pressmark_desktop" / "linux.py"
APPLICATION_SCRIPTS = ROOT / "scripts" / "application"
MIN_PYTHON_VERSION = (3, 15)

INSTALL_ARGUMENTS = {
    "apt-get": ["install", "--yes", "--quiet", "--no-install-recommends"],
    "dnf": ["install", "--assumeyes"],
}


def run_command(*command, **options):
    """Run `command` with the `options` of `subprocess.call`, and return its exit status."""
    return subprocess.call([str(part) for part in command], **options)


def compute_fingerprint():
    """Return a digest of the dependencies and of ROOT, since moving that breaks an editable install."""
    return hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()


def read_installed_extras():
    """Return the set of installed extras, or None if VENV is missing, incomplete or out of date."""
    if not (PYTHON.exists() and INSTALL_STAMP.exists()):
        return None
    words = INSTALL_STAMP.read_text(encoding="utf-8").split()
    return set(words[1:]) if words[:1] == [compute_fingerprint()] else None


def create_environment():
    """Create VENV, unless it already has pip and a recent enough Python."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    version_check = f"import pip, sys; sys.exit(sys.version_info < {MIN_PYTHON_VERSION})"
    if PYTHON.exists() and run_command(PYTHON, "-c", version_check, **quiet) == 0:
        return
    shutil.rmtree(VENV, ignore_errors=True)
    if run_command(sys.executable, "-m", "venv", VENV, stdout=sys.stderr):
        sys.exit(f"Python could not make {VENV}. On Debian or Ubuntu, first: sudo apt install python3-venv")


def install_project(extras):
    """Install Pressmark with `extras` in VENV, keeping the extras that are there."""
    installed = read_installed_extras()
    if installed is not None and installed >= set(extras):
        return
    print("Installing Pressmark in .venv. The first time, this takes a few minutes.", file=sys.stderr)
    create_environment()
    required = sorted(set(extras) | (installed or set()))
    project = f".[{','.join(required)}]" if required else "."
    pip = (PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    if run_command(*pip, "--editable", project, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed. Check the message above and the network, then run this again.")
    print("Compiling the search kernels.", file=sys.stderr)
    if run_command(PYTHON, "-m", "pressmark", "warm-up", stdout=sys.stderr):
        sys.exit("The kernels could not be compiled. Check the message above, then run this again.")
    INSTALL_STAMP.write_text(" ".join([compute_fingerprint(), *required]), encoding="utf-8")


def install_system_packages(package_manager, packages):
    """Install `packages` with "apt-get" or "dnf". At a terminal, ask first; elsewhere, never prompt."""
    is_interactive = sys.stdin is not None and sys.stdin.isatty()
    print(f"Qt needs these system packages: {' '.join(packages)}", file=sys.stderr)
    if is_interactive:
        print(f"Install them with {package_manager}? [Y/n] ", end="", file=sys.stderr, flush=True)
        reply = sys.stdin.readline()
        if not reply or reply.strip().lower() not in ("", "y", "yes"):
            return
    command = ["env", "DEBIAN_FRONTEND=noninteractive", package_manager]
    if os.geteuid() != 0:
        if not shutil.which("sudo"):
            return
        command = ["sudo", *command] if is_interactive else ["sudo", "--non-interactive", *command]
    if package_manager == "apt-get":
        # A fresh system has no package lists. One unreachable source fails this step, but not the next.
        run_command(*command, "update", "--quiet", stdout=sys.stderr)
    run_command(*command, *INSTALL_ARGUMENTS[package_manager], *packages, stdout=sys.stderr)


def install_qt_libraries():
    """Install the system libraries that Qt lacks. Return advice for those still missing, or ""."""
    qt = runpy.run_path(str(QT_REQUIREMENTS))
    missing = qt["find_missing_libraries"]()
    package_manager = next(filter(shutil.which, INSTALL_ARGUMENTS), None)
    if missing and package_manager:
        install_system_packages(package_manager, qt["list_packages"](missing, package_manager))
    return qt["format_installation_advice"](qt["find_missing_libraries"]())


def main(arguments):
    """Run the command in `arguments`, and return its exit status."""
    if sys.version_info < MIN_PYTHON_VERSION:
        sys.exit(f"Pressmark needs Python 3.15 or newer, and this is {sys.version.split()[0]}.")
    command, *rest = arguments or [""]
    if command in ("-h", "--help"):
        print(__doc__)
        return 0
    if command == "installer" and os.name != "nt":
        sys.exit("The installer holds a Windows application, which can only be built on Windows.")
    # Before the long installation, so that nobody waits for the question.
    advice = "" if command in ("cli", "build", "installer", "install") else install_qt_libraries()
    if advice and command == "test":
        sys.exit(advice)
    extras = {"test": ["test"], "build": ["build"], "installer": ["build"], "install": rest}
    install_project(extras.get(command, []))
    if command == "install":
        return 0
    if command == "test":
        return run_command(PYTHON, "-m", "pytest", *rest, cwd=ROOT)
    if command in ("build", "installer"):
        status = run_command(PYTHON, APPLICATION_SCRIPTS / "freeze.py")
        if status or command == "build":
            return status
        return run_command(PYTHON, APPLICATION_SCRIPTS / "installer.py", *rest)
    if command == "cli":
        return run_command(PYTHON, "-m", "pressmark", *rest)
    # Not the pressmark-desktop script: on Windows that has no console, and would hide an early failure.
    return run_command(PYTHON, "-m", "pressmark_desktop", *arguments)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
