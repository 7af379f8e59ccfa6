"""The `pressmark-desktop` command. Qt is imported late, so that a failure to load it can be explained."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence

lazy from PySide6.QtCore import QtMsgType, qInstallMessageHandler
lazy from PySide6.QtWidgets import QApplication, QMessageBox

import pressmark
from pressmark.util import Location, log_error, record_crashes, tune_process
from pressmark_desktop import linux
from pressmark_desktop.error_reporting import install_error_hooks, show_fatal_message
from pressmark_desktop.process_tuning import pause_gc, remove_feature_import_hook
from pressmark_desktop.translation import install_translation
lazy from pressmark_desktop.application import open_kiosk, open_window


def _parse_location(text: str) -> Location:
    """Return the catalogue path or cluster address for the command-line argument `text`."""
    try:
        return pressmark.locate(text)
    except pressmark.InputError as error:
        # For any other error argparse quotes the text, which may have a password in it.
        raise argparse.ArgumentTypeError(str(error)) from None


def main(arguments: Sequence[str] | None = None) -> int:
    """Parse `arguments`, run the window until it closes, and return the exit status."""
    parser = argparse.ArgumentParser(prog="pressmark-desktop", description="Open Pressmark's window.")
    parser.add_argument(
        "catalogue",
        nargs="?",
        type=_parse_location,
        metavar="CATALOGUE",
        help="a catalogue's folder or URL, or a file to import; without it, the last catalogue or the sample",
    )
    parser.add_argument(
        "--kiosk", action="store_true", help="for a public terminal: full screen, read-only, public view only"
    )
    parser.add_argument(
        "--name", default="", help="the library's name on a kiosk; without it, the catalogue's name"
    )
    options = parser.parse_args(arguments)
    if options.kiosk and not options.catalogue:
        parser.error("--kiosk needs a CATALOGUE: the copy that `pressmark publish` wrote")
    if options.name and not options.kiosk:
        parser.error("--name needs --kiosk")
    if linux.has_no_display():
        print(linux.NO_DISPLAY_MESSAGE, file=sys.stderr)
        return 1
    try:
        application = create_application()
    except ImportError as error:
        show_fatal_message(_describe_qt_failure([str(error)]))
        return 1

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would swallow Ctrl+C.
    with record_crashes():
        try:
            with pause_gc():
                window = (
                    open_kiosk(options.catalogue, options.name)
                    if options.kiosk
                    else open_window(options.catalogue)
                )
        except Exception as error:
            QMessageBox.critical(None, "Pressmark", log_error(error))
            return 1
        install_error_hooks(window, is_interactive=not options.kiosk)
        return application.exec()


def create_application() -> QApplication:
    """Tune the process and return its translated QApplication. If Qt aborts, print the cause and exit."""
    messages: list[str] = []

    def handle_message(message_type: QtMsgType, _context: object, message: str) -> None:
        if message_type == QtMsgType.QtFatalMsg:
            show_fatal_message(_describe_qt_failure(messages[:1] or [message]))
            os._exit(1)  # Qt aborts as soon as this returns.
        messages.append(message)

    qInstallMessageHandler(handle_message)
    application = QApplication(["pressmark-desktop"])
    qInstallMessageHandler(None)
    remove_feature_import_hook()
    tune_process()
    application.setApplicationName("Pressmark")
    application.setDesktopFileName("pressmark")
    install_translation(application)
    return application


def _describe_qt_failure(messages: Sequence[str]) -> str:
    """Return installation advice if system libraries are missing, or else Qt's `messages`."""
    return linux.format_installation_advice(linux.find_missing_libraries()) or "\n".join(
        ["Pressmark cannot open its window. Qt says:", *messages]
    )
