"""The leading articles that filing and exact-title matching skip."""

import re
import unicodedata
from functools import cache

# An article that ends in an apostrophe or a hyphen is written against its noun.
_ARTICLES = {
    "eng": "the a an",
    "fre": "le la les l' un une",
    "ger": "der die das ein eine",
    "spa": "el la los las un una",
    "ita": "il lo la i gli le l' un uno una un'",
    "por": "o a os as um uma",
    "dut": "de het een 't",
    "afr": "die 'n",
    "ara": "al- el- ال",
    "cat": "el la els les l' un una",
    "dan": "den det en et",
    "epo": "la",
    "gle": "an na",
    "gre": "ο η το οι τα ho hē to hoi ta",
    "grc": "ὁ ἡ τὸ οἱ αἱ τὰ ho hē to hoi hai ta",
    "heb": "ha- he-",
    "hun": "a az egy",
    "nor": "den det en ei et",
    "swe": "den det en ett",
    "wel": "y yr",
    "yid": "der di dos",
}
_COMMON_LANGUAGES = ("eng", "fre", "ger", "spa", "ita", "por", "dut")
_UNKNOWN_LANGUAGES = ("", "und", "zxx", "mul")
# The letter A, as in "A is for alibi" and "A to Z".
_NOT_LETTER_A = r"(?!a\s+(?:is|to|and|&|b)\s)"


@cache
def _compile_article_pattern(languages: tuple[str, ...]) -> re.Pattern[str]:
    """Return a pattern that matches a leading article of any of `languages`."""
    # "The" opens English titles in records of every language.
    articles = {"the", *(article for code in languages for article in _ARTICLES.get(code, "").split())}
    alternatives = "|".join(
        article if article[-1] in "'-ل" else article + r"\s" for article in sorted(articles)
    )
    alternatives = alternatives.replace("'", "['’ʼ]")
    return re.compile(rf"\W*?{_NOT_LETTER_A}(?:{alternatives})(?=\W*\w)", re.IGNORECASE)


def strip_article(title: str, nonfiling: int, language: str, *, guess: bool) -> str:
    """Return `title` without its first `nonfiling` characters, or else without an article of `language`.

    If the language is unknown, `guess` tries all the common ones instead of only English.
    """
    # A `nonfiling` count that ends inside a word is a cataloguing error.
    if 0 < nonfiling < len(title) and not (title[nonfiling - 1].isalnum() and title[nonfiling].isalnum()):
        return title[nonfiling:]
    languages = (
        (language,) if language not in _UNKNOWN_LANGUAGES else _COMMON_LANGUAGES if guess else ("eng",)
    )
    # Accents count here: "Thé" and "À" are not articles.
    title = unicodedata.normalize("NFC", title)
    match = _compile_article_pattern(languages).match(title)
    return title[match.end() :] if match else title
