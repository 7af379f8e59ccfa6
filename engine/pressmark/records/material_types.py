"""One name for each type of material, whatever a file or a searcher calls it."""

import re
from functools import lru_cache

_SYNONYMS = {
    "Book": "monograph, text, paperback, hardback, hardcover, booklet, livre, buch, libro",
    "Serial": "journal, periodical, magazine, newspaper, jfull",
    "Article": "journal article, magazine article, newspaper article, jour, ejour, mgzn, news, preprint",
    "Chapter": "book chapter, book section, book part, chap, echap, inbook, incollection",
    "Conference paper": "conference object, inproceedings, conference, conf, cpaper",
    "Thesis": "theses, dissertation, phd thesis, masters thesis, doctoral thesis, master thesis, thes",
    "Report": "tech report, technical report, working paper, rprt",
    "Map": "atlas, cartographic, cartographic material",
    "Score": "music score, musical score, sheet music, notated music",
    "Sound recording": "sound, audio, audio recording, podcast",
    "Video": "video recording, moving image, film, movie, mpct",
    "Image": "still image, picture, photograph, photo, artwork",
    "Software": "computer file, computer program, comp",
    "Dataset": "data",
    "Website": "web page, blog post, elec",
    "Manuscript": "manscpt, unpublished, unpb",
    "Archive": "mixed material, archival material",
    "Microform": "microfilm, microfiche",
    "Object": "physical object, three dimensional object, realia",
    "Kit": "kits",
    "E-book": "electronic book, kindle, kindle edition, epub, digital book",
    "Large print": "large type, large print book",
    "Braille": "braille book",
    "Graphic novel": "comic, comic book, manga",
    "E-journal": "electronic journal, online journal, e-serial",
    "Audiobook": "talking book, spoken word, book on cd, book on tape, audible, audible audio, e-audiobook",
    "Music recording": "music, musical recording, musical sound recording",
    "Music CD": "cd music",
    "CD": "audio cd, compact disc",
    "Vinyl": "lp record, vinyl record, phonograph record",
    "Cassette": "audio cassette, sound cassette",
    "DVD": "dvd video, video dvd",
    "Blu-ray": "blu-ray disc",
    "VHS": "video cassette, video tape",
    "Streaming video": "online video, e-video",
    "CD-ROM": "dvd-rom",
    "Video game": "computer game, console game",
}
_BROADER_TYPES = {
    **dict.fromkeys(("E-book", "Large print", "Braille", "Graphic novel"), ("Book",)),
    **dict.fromkeys(("Audiobook", "Music recording", "CD", "Vinyl", "Cassette"), ("Sound recording",)),
    **dict.fromkeys(("DVD", "Blu-ray", "VHS", "Streaming video"), ("Video",)),
    **dict.fromkeys(("CD-ROM", "Video game"), ("Software",)),
    "E-journal": ("Serial",),
    "Music CD": ("Sound recording", "Music recording", "CD"),
}


def _make_key(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold()).removesuffix("s")


_NAMES = {_make_key(text): name for name, others in _SYNONYMS.items() for text in (name, *others.split(","))}


@lru_cache(maxsize=4096)
def normalize_type(text: str) -> str:
    """Return the type's name: "Article" for "journalArticle" or "JOUR". Unknown text is only stripped."""
    term = text.rpartition("/")[2] if text.startswith(("info:", "http")) else text
    return _NAMES.get(_make_key(term), text.strip())


def parse_types(text: str) -> tuple[str, ...]:
    """Return the value of `Record.type` for a type or format: ("Video", "DVD") for "dvd"."""
    name = normalize_type(text)
    return (*_BROADER_TYPES.get(name, ()), name)
