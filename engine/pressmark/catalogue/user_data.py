"""Verify the files that librarians make: lists, saved searches, judgments and profiles.

They change outside transactions and may be edited by hand, so they have no checksums: they are parsed.
"""

from pathlib import Path
from typing import Any

import msgspec

from pressmark.catalogue.user_files import USER_DATA_DIRECTORY, USER_FILE_SCHEMAS
from pressmark.errors import InputError
from pressmark.i18n import tr
from pressmark.util.location import LocationLike, get_data_directory
from pressmark.util.paths import home
lazy from pressmark.ranking.profile import find_profile

PROFILE_DIRECTORY = "profiles"


class _Qrels(msgspec.Struct):
    """Queries by id, and grades by query id and record key."""

    queries: dict[str, dict[str, Any]] = {}
    grades: dict[str, dict[str, int]] = {}


class _JudgmentsFile(msgspec.Struct):
    """The outline of the file of `pressmark.evaluation`."""

    judgments: _Qrels = msgspec.field(default_factory=_Qrels)
    checks: list[dict[str, Any]] = []


_SCHEMAS = USER_FILE_SCHEMAS | {"relevance.json": _JudgmentsFile}


def list_profile_files() -> list[Path]:
    """Return the files of the current user's saved profiles, sorted by name."""
    return sorted((home() / PROFILE_DIRECTORY).glob("*.toml"))


def find_user_data_errors(catalogue: LocationLike) -> list[str]:
    """Return a message for each unreadable list or judgment file in `catalogue`, and each bad profile."""
    errors = []
    for name, schema in _SCHEMAS.items():
        path = get_data_directory(catalogue) / USER_DATA_DIRECTORY / name
        try:
            if path.exists():
                msgspec.json.decode(path.read_bytes(), type=schema)
        except (OSError, ValueError, msgspec.DecodeError) as error:
            errors.append(tr(t"{path} cannot be read ({error})"))
    for path in list_profile_files():
        try:
            find_profile(path)
        except InputError as error:
            errors.append(str(error))
    return errors
