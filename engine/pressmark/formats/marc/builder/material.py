"""Derives a record's types and formats from its leader, coded fields and format terms."""

import re
from typing import NamedTuple

TYPE_CODES = {
    "a": "Book", "t": "Manuscript", "c": "Score", "d": "Score", "e": "Map", "f": "Map", "g": "Video",
    "i": "Sound recording", "j": "Sound recording", "k": "Image", "m": "Software", "o": "Kit",
    "p": "Archive", "r": "Object",
}  # fmt: skip
"""The general type for each value of leader/06."""

_UNIMARC_TYPE_CODES = {"b": "t", "l": "m", "m": "o"}
_PRINTED_TYPES = frozenset(("Book", "Serial", "Article", "Score", "Map", "Thesis"))
# 007/04 of a video recording, and 007/03 of a sound disc.
_VIDEO_FORMATS = {"b": "VHS", "k": "VHS", "s": "Blu-ray", "v": "DVD"}
_DISC_SPEEDS = {"b": "Vinyl", "c": "Vinyl", "f": "CD"}
_TERMS = {
    **dict.fromkeys(("text", "txt", "texte"), "text"),
    **dict.fromkeys(("computer program", "cop", "computer dataset", "cod"), "program"),
    **dict.fromkeys(("online resource", "cr", "online-ressource"), "online"),
    **dict.fromkeys(("microfiche", "microfiches", "microfilm", "microform"), "Microform"),
    **dict.fromkeys(
        ("large print", "large type", "gros caractères", "grossdruck", "großdruck"), "Large print"
    ),
    **dict.fromkeys(("graphic novel", "graphic novels"), "Graphic novel"),
    **dict.fromkeys(("compact disc", "compact discs", "cd", "cds", "disque compact"), "CD"),
    **dict.fromkeys(("sound cassette", "sound cassettes", "audiocassette", "audiocassettes"), "Cassette"),
    **dict.fromkeys(("cd-rom", "cd-roms", "dvd-rom", "dvd-roms"), "CD-ROM"),
    **dict.fromkeys(("dvd", "dvds", "dvd-video"), "DVD"),
    **dict.fromkeys(("blu-ray", "bluray"), "Blu-ray"),
    **dict.fromkeys(("video game", "video games"), "Video game"),
    **dict.fromkeys(("sound disc", "sound discs", "audio disc", "audio discs"), "sound disc"),
    **dict.fromkeys(("digital", "4 3/4 in", "12 cm"), "digital"),
    "rpm": "Vinyl",
    "braille": "Braille",
    "vhs": "VHS",
}
_find_terms = re.compile(rf" ({'|'.join(sorted(_TERMS, key=len, reverse=True))})(?![\w-])").findall


class MaterialCodes(NamedTuple):
    """Everything in a record that determines its types."""

    record_type: str
    """Leader/06-07."""
    details: str
    """008/21-29."""
    additional_types: tuple[str, ...]
    """006/00 of each 006."""
    carriers: tuple[str, ...]
    """007/00-04 of each 007."""
    terms: frozenset[str]
    """The results of `find_format_terms`."""
    is_thesis: bool
    links_to_work: bool
    is_unimarc: bool


def find_format_terms(text: str) -> list[str]:
    """Return the formats, and the evidence for formats, that `text` names."""
    # A pattern that starts with a literal space is found much faster than one that starts at a boundary.
    return [_TERMS[term] for term in _find_terms(f" {text}".lower().replace("(", " ").replace("[", " "))]


def _get_general_types(type_code: str, level: str, details: str, is_thesis: bool) -> list[str]:
    types = [TYPE_CODES.get(type_code, "Book")]
    if type_code == "a" and level in "ab":
        types = ["Article"]
    elif type_code == "a" and level == "i":
        types = [{"w": "Website", "d": "Dataset"}.get(details[0], "Serial")]
    elif level == "s":
        types = ["Serial"] if type_code == "a" else [*types, "Serial"]
    elif type_code == "m" and details[5] == "a":
        types = ["Dataset"]
    if is_thesis or (type_code in "at" and "m" in details[3:7]):
        types = ["Thesis"] if type_code in "at" else [*types, "Thesis"]
    return types


def _get_sound_formats(type_code: str, codes: MaterialCodes, is_online: bool) -> list[str]:
    media = [
        "Cassette" if carrier[1:2] == "s" else _DISC_SPEEDS.get(carrier[3:4], "")
        for carrier in codes.carriers
        if carrier[:2] in ("sd", "ss")
    ]
    is_digital_disc = {"sound disc", "digital"} <= codes.terms and "Vinyl" not in codes.terms
    terms = codes.terms | {"CD"} if is_digital_disc else codes.terms
    media = [] if is_online else [*filter(None, media)] or sorted(terms & {"CD", "Cassette", "Vinyl"})
    if type_code == "i":
        return ["Audiobook", *media]
    return ["Music recording", *media, *["Music CD"] * ("CD" in media)]


def _get_video_formats(codes: MaterialCodes, is_online: bool) -> list[str]:
    if is_online:
        return ["Streaming video"]
    media = [_VIDEO_FORMATS.get(carrier[4:5], "") for carrier in codes.carriers if carrier[:1] == "v"]
    # A Blu-ray's note often says that it will not play on a DVD player.
    return [*filter(None, media)] or sorted(codes.terms & {"Blu-ray", "DVD", "VHS"})[:1]


def _get_text_formats(general_type: str, form: str, codes: MaterialCodes, is_online: bool) -> list[str]:
    carriers = {carrier[:2] for carrier in codes.carriers}
    formats = {
        "E-book": is_online and general_type == "Book",
        "E-journal": is_online and general_type == "Serial",
        "Large print": form == "d" or "tb" in carriers,
        "Braille": form == "f" or not carriers.isdisjoint(("tc", "fb")),
        "Graphic novel": general_type == "Book" and "6" in codes.details[3:7],
    }
    return [name for name, is_coded in formats.items() if is_coded or name in codes.terms]


def classify_material(codes: MaterialCodes) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return `Record.type` and `Record.availability`."""
    type_code, level = codes.record_type[0], codes.record_type[1]
    details, terms = codes.details.ljust(9), codes.terms
    if codes.is_unimarc:
        type_code = _UNIMARC_TYPE_CODES.get(type_code, type_code)
    form = details[8] if type_code in "efgkor" else details[2]
    is_uncoded = form in " |"
    is_remote = "online" in terms or any(carrier[:2] == "cr" for carrier in codes.carriers)
    is_online = form == "o" or (form == "s" and (codes.links_to_work or is_remote))
    is_online = is_online or (is_uncoded and ("online" in terms or (type_code == "m" and is_remote)))
    is_electronic = is_online or type_code == "m" or form in "qs"
    is_document = "text" in terms or details[5] == "d" or "a" in codes.additional_types
    if type_code == "m" and is_document and "program" not in terms and details[5] not in "abg":
        # Before 1997 all electronic texts were coded as computer files, and some vendors still do so.
        type_code, details = "a", " " * 9
    types = _get_general_types(type_code, level, details, codes.is_thesis)
    has_film = "Microform" in terms or any(carrier[:1] == "h" for carrier in codes.carriers)
    is_microform = form in "abc" or (is_uncoded and has_film and not is_online)
    if type_code in "ij":
        types += _get_sound_formats(type_code, codes, is_online)
    elif type_code == "g":
        types += _get_video_formats(codes, is_online)
    elif type_code == "m":
        types += ["Video game"] * (details[5] == "g" or "Video game" in terms)
    elif type_code in "atc":
        types += _get_text_formats(types[0], form, codes, is_online)
    types += ["CD-ROM"] * (is_electronic and not is_online and "CD-ROM" in terms)
    types += ["Microform"] * is_microform
    is_print = types[0] in _PRINTED_TYPES and not is_microform and not is_electronic
    return (*dict.fromkeys(types),), ("Online",) * (is_online or codes.links_to_work) + ("Print",) * is_print
