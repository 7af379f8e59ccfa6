"""Find headings that are rarer forms or misspellings of another heading."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from itertools import batched

from rapidfuzz.distance import OSA

from pressmark.analysis.folding import fold_text

_NON_KEY_CHARACTERS = re.compile(r"[^\w+#]+")
_NON_KEY_TO_SPACE = bytes(32 if _NON_KEY_CHARACTERS.match(chr(code)) else code for code in range(256))
_DIGITS = re.compile(r"[0-9]+")
_MIN_WORD_LENGTH = 6
_MAX_WORD_LENGTH = 30
_MAX_MISSPELLING_COUNT = 2
_MIN_USUAL_COUNT = 10
_BATCH_SIZE = 20_000


def _make_heading_key(heading: str) -> str:
    folded = fold_text(heading).replace("&", " and ")
    if folded.isascii():
        return b" ".join(folded.encode().translate(_NON_KEY_TO_SPACE).split()).decode()
    return _NON_KEY_CHARACTERS.sub(" ", folded).strip()


def _list_deletions(word: str) -> set[str]:
    """Return `word` and its forms with one letter less. Words one edit apart have one in common."""
    return {word, *(word[:index] + word[index + 1 :] for index in range(len(word)))}


def _find_misspelt_words(word_counts: Counter[str]) -> dict[str, list[str]]:
    """Map each rare word to the frequent words that are one edit away, by the symmetric delete method."""
    words = [
        word for word in word_counts if _MIN_WORD_LENGTH <= len(word) <= _MAX_WORD_LENGTH and word.isalpha()
    ]
    frequent = defaultdict(list)
    for word in words:
        for deletion in _list_deletions(word) if word_counts[word] >= _MIN_USUAL_COUNT else ():
            frequent[deletion].append(word)
    corrections = {}
    for word in words:
        if word_counts[word] <= _MAX_MISSPELLING_COUNT:
            candidates = {other for form in _list_deletions(word) for other in frequent.get(form, ())}
            if close := sorted(other for other in candidates if OSA.distance(word, other) == 1):
                corrections[word] = close
    return corrections


def find_heading_variants(
    counts: Mapping[str, int], field: str, check_cancelled: Callable[[], object]
) -> dict[str, str]:
    """Map each variant among the headings `counts` of `field` to the more frequent heading that it is like.

    A variant differs only in case, accents, spacing or punctuation, or has a rare word that is one edit from
    a frequent one. Names one edit apart are often two people, so those need dates or four words.
    """
    usual_forms: dict[str, str] = {}
    variants, word_counts = {}, Counter[str]()
    for batch in batched(
        sorted(sorted(counts), key=counts.__getitem__, reverse=True), _BATCH_SIZE, strict=False
    ):
        check_cancelled()
        words = list[str]()
        for heading in batch:
            key = _make_heading_key(heading)
            if (usual_form := usual_forms.setdefault(key, heading)) is not heading and key:
                variants[heading] = usual_form
            words += key.split() * min(counts[heading], _MIN_USUAL_COUNT)
        word_counts.update(words)
    corrections = _find_misspelt_words(word_counts)
    for key, heading in usual_forms.items():
        if counts[heading] > _MAX_MISSPELLING_COUNT or corrections.keys().isdisjoint(words := key.split()):
            continue
        if field == "author" and not _DIGITS.search(key) and len(words) < 4:
            continue
        for index, word in enumerate(words):
            for correction in corrections.get(word, ()):
                corrected = " ".join((*words[:index], correction, *words[index + 1 :]))
                if corrected in usual_forms:
                    variants[heading] = usual_forms[corrected]
    return variants
