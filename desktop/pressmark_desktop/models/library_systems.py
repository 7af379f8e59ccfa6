"""The instructions for getting records out of each library system."""

from importlib.resources import files

import msgspec


class LibrarySystem(msgspec.Struct, frozen=True):
    """An entry of `library_systems.toml`, whose header describes the attributes."""

    name: str
    export: list[str]
    harvest: str = ""
    url_example: str = ""


def read_library_systems() -> dict[str, LibrarySystem]:
    """Return the systems by key, in the order in which they are offered."""
    content = files("pressmark_data").joinpath("library_systems.toml").read_bytes()
    return msgspec.toml.decode(content, type=dict[str, LibrarySystem])
