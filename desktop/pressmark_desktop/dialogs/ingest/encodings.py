"""The selector of a text file's encoding."""

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QComboBox

from pressmark_desktop.widgets.combo_boxes import create_combo_box


def create_encoding_selector() -> QComboBox:
    """Return a combo box of Python codec names. Its first option, None, leaves the encoding to the engine."""
    translate = QCoreApplication.translate
    scripts = {
        "utf-8": translate("encodings", "Unicode"),
        "utf-16": translate("encodings", "Unicode"),
        "cp1252": translate("encodings", "Western, Windows"),
        "iso8859-15": translate("encodings", "Western, ISO"),
        "mac-roman": translate("encodings", "Western, Mac"),
        "cp850": translate("encodings", "Western, DOS"),
        "cp1250": translate("encodings", "Central European, Windows"),
        "iso8859-2": translate("encodings", "Central European, ISO"),
        "cp1257": translate("encodings", "Baltic"),
        "cp1251": translate("encodings", "Cyrillic, Windows"),
        "koi8-r": translate("encodings", "Cyrillic, KOI8"),
        "cp1253": translate("encodings", "Greek"),
        "cp1254": translate("encodings", "Turkish"),
        "cp1255": translate("encodings", "Hebrew"),
        "cp1256": translate("encodings", "Arabic"),
        "cp874": translate("encodings", "Thai"),
        "cp1258": translate("encodings", "Vietnamese"),
        "cp932": translate("encodings", "Japanese, Shift JIS"),
        "euc_jp": translate("encodings", "Japanese, EUC"),
        "gb18030": translate("encodings", "Simplified Chinese"),
        "cp950": translate("encodings", "Traditional Chinese"),
        "cp949": translate("encodings", "Korean"),
    }
    options = [(codec, f"{script} ({codec})") for codec, script in scripts.items()]
    return create_combo_box(
        translate("encodings", "Encoding"), [(None, translate("encodings", "Automatic")), *options]
    )
