"""Builds spreadsheets for the tests."""

import io
import zipfile

import xlsxwriter

CLEAN_CSV = (
    "Title,Author,Year,ISBN,Language,Donor\n"
    'Les Misérables,"Hugo, Victor",1862,0140444300,French,Ms Müller\n'
    'Emma,"Austen, Jane",1815,9780141439587,English,\n'
)


def build_xlsx(customize=None, **sheets):
    """Each sheet is a list of rows, or a dict by row index. `customize(book, sheet)` edits the last sheet."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(index, 0, row)
        if customize:
            customize(book, sheet)
    return content.getvalue()


def build_ods_cell(text, attributes='office:value-type="string"'):
    return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"


def build_ods(*sheets):
    """Each of `sheets` is the XML of its rows."""
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    tables = "".join(f'<table:table table:name="s{n}">{rows}</table:table>' for n, rows in enumerate(sheets))
    body = f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml", f"<office:document-content {namespaces}>{body}</office:document-content>"
        )
    return content.getvalue()
