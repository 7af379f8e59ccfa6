"""Where a catalogue is: in a directory, or at an index URL on an OpenSearch cluster."""

import ipaddress
import os
import re
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path
from string.templatelib import Template
from typing import cast

from pressmark.errors import CatalogueError, InputError
from pressmark.util.paths import home, to_native_path

# A URL that has been through `Path` has one slash left, and on Windows a backslash.
_URL = re.compile(r"\s*(https?):[/\\]+(.*)", re.IGNORECASE | re.DOTALL)
_NODE = re.compile(r"(?:\[([0-9a-f:]+)\]|([a-z0-9][a-z0-9._-]*))(?::([0-9]{1,5}))?")
# No full stop, so that one catalogue's indexes never match the pattern of another's.
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,99}")
_URL_HINT = t"A catalogue's URL looks like https://host:9200/union."


@dataclass(frozen=True, slots=True)
class Address:
    """An index URL. It never holds credentials, so it may be shown and saved."""

    scheme: str
    nodes: tuple[tuple[str, int], ...]
    name: str

    @property
    def origin(self) -> str:
        """The URL without the catalogue's name."""
        nodes = (f"[{host}]:{port}" if ":" in host else f"{host}:{port}" for host, port in self.nodes)
        return f"{self.scheme}://{','.join(nodes)}"

    def __str__(self) -> str:
        return f"{self.origin}/{self.name}"


Location = Path | Address
LocationLike = str | os.PathLike[str] | Address


class Capability(StrEnum):
    """A feature that only some backends have."""

    VERSIONS = auto()
    BACKUPS = auto()
    PUBLISHING = auto()
    DENSE_RETRIEVAL = "meaning"
    SHARED_DATA = auto()
    """Lists, judgments and the update status are stored with the catalogue, and not on each client."""


CLUSTER_LIMITS: dict[str, Template] = {
    Capability.VERSIONS: t"A catalogue on a cluster keeps no older versions. Use OpenSearch's snapshots.",
    Capability.BACKUPS: t"A catalogue on a cluster is backed up and restored with OpenSearch's snapshots.",
    Capability.PUBLISHING: (
        t"A catalogue on a cluster needs no public copy: let the public read its public indexes."
    ),
    Capability.DENSE_RETRIEVAL: (
        t"A catalogue on a cluster holds no vectors, so it cannot be searched by meaning."
    ),
}
"""The error message for each capability that a cluster lacks."""


def is_loopback(host: str) -> bool:
    """Return whether `host` names this computer."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _parse_node(text: str, scheme: str) -> tuple[str, int]:
    match = _NODE.fullmatch(text)
    if not match or not 0 < (port := int(match[3] or (443 if scheme == "https" else 80))) < 1 << 16:
        raise InputError(t"That URL's host or port is not valid. {_URL_HINT}")
    host = match[1] or match[2]
    if scheme == "http" and not is_loopback(host):
        raise InputError(t"A cluster on another machine needs https, or anyone on the way could read it.")
    return host, port


def locate(catalogue: LocationLike) -> Location:
    """Return an `Address` for a URL, else a `Path`. No error quotes the URL, which may hold a password."""
    if isinstance(catalogue, Address):
        return catalogue
    if not (url := _URL.fullmatch(os.fspath(catalogue))):
        return to_native_path(catalogue)
    if "@" in url[2]:
        raise InputError(
            t"A URL must not hold a user's name or password. Run `pressmark login`, or set"
            t" PRESSMARK_CLUSTER_USER and PRESSMARK_CLUSTER_PASSWORD."
        )
    scheme, (nodes, _, name) = url[1].lower(), url[2].replace("\\", "/").rstrip("/ ").partition("/")
    if not _NAME.fullmatch(name):
        raise InputError(t"The URL must end in a name of small letters, digits, - and _. {_URL_HINT}")
    return Address(scheme, tuple(_parse_node(node, scheme) for node in nodes.lower().split(",")), name)


def resolve_location(catalogue: LocationLike) -> Location:
    """Return the location of `catalogue` as a cluster address, or an absolute path without links."""
    location = locate(catalogue)
    return location.resolve() if isinstance(location, Path) else location


def get_capabilities(catalogue: LocationLike) -> frozenset[Capability]:
    """Return the features that the backend of `catalogue` has. It need not exist."""
    return frozenset(Capability) if isinstance(locate(catalogue), Path) else frozenset()


def require_directory(capability: Capability, catalogue: LocationLike) -> Path:
    """Return the directory of `catalogue`. Raise `CatalogueError` for a cluster, which lacks `capability`."""
    if capability not in get_capabilities(catalogue):
        raise CatalogueError(CLUSTER_LIMITS[capability])
    return cast(Path, locate(catalogue))


def get_data_directory(catalogue: LocationLike) -> Path:
    """Return the directory for lists and judgments: the catalogue's own, or for a cluster the client's."""
    location = locate(catalogue)
    if isinstance(location, Path):
        return location
    host, port = min(location.nodes)
    directory = home() / "clusters" / f"{host.replace(':', '-')} {port} {location.name}"
    directory.mkdir(parents=True, exist_ok=True)
    return directory
