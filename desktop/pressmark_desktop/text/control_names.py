"""The window's controls that stand for commands and options in the engine's messages."""

from PySide6.QtCore import QCoreApplication

translate = QCoreApplication.translate


def _format_path(*labels: str) -> str:
    """Return the `labels` of a control, or of a menu and its item, as a sentence names them."""
    path = " › ".join(label.replace("&", "").removesuffix("…") for label in labels)
    return translate("control_names", "“{0}”").format(path)


def get_control_names() -> dict[str, str]:
    """Return the names by command or option. Each label has its control's context, and so its translation."""
    catalogue_menu = translate("CatalogueMenu", "&Catalogue")
    encode = (translate("SearchMenu", "&Search"), translate("SearchMenu", "&Encode for search by meaning…"))
    force = translate("ImportPreviewDialog", "Allow a mass replacement or deletion")
    paths = {
        "pressmark check": (catalogue_menu, translate("CatalogueMenu", "&Check for damage")),
        "pressmark rebuild": (catalogue_menu, translate("CatalogueMenu", "Rebuild the inde&x…")),
        "pressmark imports": (catalogue_menu, translate("CatalogueMenu", "Past &imports…")),
        "pressmark publish": (catalogue_menu, translate("CatalogueMenu", "&Publish a public copy…")),
        "pressmark restore": (catalogue_menu, translate("CatalogueMenu", "Re&store a backup…")),
        "pressmark login": (translate("FileMenu", "&File"), translate("FileMenu", "Lo&g in to a cluster…")),
        "pressmark embed": encode,
        "pressmark ask": (encode[0], translate("SearchMenu", "&Ask a question…")),
        "--model": encode,
        "pressmark import --force": (force,),
        "--force": (force,),
        "--unhide": (translate("ImportHistoryDialog", "Also make public again what it hid"),),
        "--dry-run": (translate("ImportPreviewDialog", "Dry run"),),
        "--source NAME": (translate("ImportPreviewDialog", "Source"),),
        "--fulltext": (translate("ImportPreviewDialog", "Folder of full texts"),),
        "--replace": (
            translate(
                "ImportPreviewDialog", "This is the source's full export: delete the records that it lacks"
            ),
        ),
        "--encoding": (translate("encodings", "Encoding"),),
        "--on-conflict keep-both": (translate("ConflictPanel", "Keep both"),),
        "--on-conflict replace": (translate("ConflictPanel", "Replace those in the catalogue"),),
    }
    return {command: _format_path(*labels) for command, labels in paths.items()}
