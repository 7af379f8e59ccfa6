"""The token sequences by which a heading is queried and matched."""

import re

from pressmark.analysis.tokenizer import tokenize_text

TermSequence = tuple[str, ...]

_QUALIFIER = re.compile(r"\s*\([^()]*\)")
_DATES = re.compile(r",\s*(?:(?:b|d|fl|ca|born|died|active|approximately)\.?\s+)*-?[0-9]{2}[^,]*$")
_PLURAL = re.compile(r"(?<=\w\w)ies$|(?<=ss|sh|ch|.x)es$|(?<=\w\w[^su])s$")


def _get_name_orders(text: str) -> list[TermSequence]:
    """Return the terms of `text` and, if it is inverted ("Twain, Mark"), those of its direct order."""
    entry, _, rest = text.partition(",")
    is_inverted = rest.strip() and "," not in rest and " -- " not in text
    return [
        tuple(tokenize_text(variant)) for variant in ([text, f"{rest} {entry}"] if is_inverted else [text])
    ]


def _strip_qualifiers(heading: str) -> str:
    """Return `heading` without dates or parenthetical qualifiers."""
    return _DATES.sub("", _QUALIFIER.sub("", heading)).rstrip(" ,")


def get_match_forms(heading: str, *, is_name: bool) -> list[TermSequence]:
    """Return the phrases that match `heading` in records. A subject keeps its disambiguating qualifier."""
    bare = _strip_qualifiers(heading)
    if is_name and "," in bare:
        return _get_name_orders(bare)
    return [
        form
        for form in (_get_name_orders(heading) if bare == heading else [tuple(tokenize_text(heading))])
        if form
    ]


def singularize_terms(plurals: TermSequence) -> TermSequence:
    """Return `plurals` without plural endings. Stemming would conflate organs with organisations."""
    return tuple(_PLURAL.sub(lambda ending: "y" * (ending[0] == "ies"), term) for term in plurals)


def get_query_forms(heading: str, *, is_name: bool) -> set[TermSequence]:
    """Return the singular forms by which a query can name `heading`. An acronym such as AIDS is unchanged."""
    bare = _strip_qualifiers(heading)
    forms = {tuple(tokenize_text(heading)), *_get_name_orders(bare)}
    surname, _, forenames = bare.partition(",")
    if is_name and forenames.split():
        forms.update(_get_name_orders(f"{surname}, {forenames.split()[0]}"))
    return {form if bare.isupper() and len(form) == 1 else singularize_terms(form) for form in forms if form}
