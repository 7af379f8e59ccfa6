"""A user's name and password for a cluster: from the environment, or else from the system's keyring."""

import os
from contextlib import suppress
from importlib.util import find_spec

lazy import keyring

from pressmark.errors import CatalogueError, InputError
from pressmark.util.location import Address, LocationLike, locate

_SERVICE = "Pressmark"


def require_extra() -> None:
    if not (find_spec("opensearchpy") and find_spec("keyring")):
        raise CatalogueError(
            t"A catalogue on a cluster needs the cluster extra. In Pressmark's folder, run"
            t' `python3 run.py install cluster`, or `pip install ".[cluster]"`.'
        )


def read_from_environment() -> str | None:
    """Return NAME:PASSWORD from the environment, if a user is set."""
    user = os.environ.get("PRESSMARK_CLUSTER_USER")
    return f"{user}:{os.environ.get('PRESSMARK_CLUSTER_PASSWORD', '')}" if user else None


def read_from_keyring(address: Address) -> str | None:
    """Return the NAME:PASSWORD that `log_in` stored for the cluster of `address`, if any."""
    with suppress(keyring.errors.KeyringError):
        return keyring.get_password(_SERVICE, address.origin)
    return None


def log_in(catalogue: LocationLike, user: str, password: str) -> None:
    """Keep a name and password for the catalogue's cluster in the system's keyring."""
    address = locate(catalogue)
    if not isinstance(address, Address):
        raise InputError(t"Only a catalogue on a cluster takes a password. Give its URL.")
    if not user or ":" in user:
        raise InputError(t"The user's name must not be empty or have a colon.")
    require_extra()
    try:
        keyring.set_password(_SERVICE, address.origin, f"{user}:{password}")
    except keyring.errors.KeyringError:
        raise CatalogueError(
            t"The system has no keyring that can be written. Set PRESSMARK_CLUSTER_USER and"
            t" PRESSMARK_CLUSTER_PASSWORD instead."
        ) from None
