"""The records and responses that tests give a repository to serve."""

from typing import NamedTuple

import pymarc

SECONDS, DAYS = "YYYY-MM-DDThh:mm:ssZ", "YYYY-MM-DD"


def create_marc(record_id, title, *extra_fields, version="20190101120000.0"):
    """Return a MARC record. Each of `extra_fields` is a tag and its subfields by code."""
    record = pymarc.Record(force_utf8=True, leader="00000nam a2200000 a 4500")
    record.add_field(pymarc.Field("001", data=record_id), pymarc.Field("005", data=version))
    for tag, subfields in (("245", {"a": title}), *extra_fields):
        parts = [pymarc.Subfield(*subfield) for subfield in subfields.items()]
        record.add_field(pymarc.Field(tag, pymarc.Indicators(" ", " "), parts))
    return record


class Response(NamedTuple):
    body: bytes
    status: int = 200
    headers: tuple[tuple[str, str], ...] = ()


def create_error(code):
    """Return the OAI-PMH error response with `code`."""
    xml = f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><error code="{code}">No.</error></OAI-PMH>'
    return Response(xml.encode())
