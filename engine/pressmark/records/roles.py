"""Contributor roles as MARC relator codes (https://www.loc.gov/marc/relators/)."""

import re
from functools import lru_cache

AUTHOR = "aut"
CONTRIBUTOR = "ctb"
EDITOR = "edt"
TRANSLATOR = "trl"
RELATED_WORK = "related work"
"""The role of the author of another work that the record names. MARC has no code for it."""
OTHER_SCRIPT = "name in another script"
"""The role of a name that repeats another contributor's, so that the person is cited once."""

# For each code: its display name, then the other terms and abbreviations that catalogues use.
_TERMS = {
    "aut": "author, joint author, jt author, co-author, writer, auth, auteur, verfasser, verfasserin, autor",
    "cre": "creator",
    "edt": "editor, ed, eds, editors, edited by, joint editor, joint ed, jt ed, general editor, hrsg, hg, "
    "herausgeber, herausgeberin, éd, éditeur scientifique, éditeur intellectuel",
    "edc": "editor of compilation",
    "pbd": "publishing director, directeur de publication",
    "com": "compiler, comp, joint compiler, joint comp",
    "trl": "translator, tr, trans, transl, translated by, joint translator, traducteur, trad, übersetzer",
    "ill": "illustrator, illus, illustrated by, illustrateur",
    "abr": "abridger",
    "act": "actor",
    "adp": "adapter, adaptor",
    "aft": "writer of afterword, author of afterword, afterword",
    "ann": "annotator",
    "ant": "bibliographic antecedent",
    "arr": "arranger, arranger of music",
    "art": "artist",
    "asn": "associated name",
    "aui": "writer of introduction, author of introduction, introduction, writer of preface, preface, "
    "writer of foreword, foreword, préfacier",
    "aus": "screenwriter",
    "bnd": "binder",
    "bsl": "bookseller",
    "cmm": "commentator",
    "cmp": "composer, compositeur, komponist",
    "cnd": "conductor, cond",
    "cng": "cinematographer",
    "ctb": "contributor, collaborator, mitwirkender",
    "ctg": "cartographer",
    "dgg": "degree granting institution, degree grantor",
    "dgs": "degree supervisor",
    "dis": "dissertant",
    "dnr": "donor",
    "drt": "director, dir",
    "dst": "distributor",
    "dte": "dedicatee",
    "egr": "engraver",
    "enj": "enacting jurisdiction",
    "fmd": "film director",
    "fmo": "former owner, previous owner, provenance, ancien possesseur, vorbesitzer",
    "fnd": "funder",
    "hnr": "honouree, honoree",
    "his": "host institution",
    "isb": "issuing body",
    "itr": "instrumentalist",
    "ive": "interviewee",
    "ivr": "interviewer",
    "lbt": "librettist",
    "lyr": "lyricist",
    "mus": "musician",
    "nrt": "narrator, reader, read by",
    "orm": "organizer, organiser",
    "oth": "other",
    "own": "owner, current owner",
    "pbl": "publisher",
    "pht": "photographer, phot",
    "prf": "performer",
    "prn": "production company",
    "pro": "producer",
    "prt": "printer",
    "rcp": "addressee",
    "res": "researcher",
    "sng": "singer, vocalist",
    "spk": "speaker",
    "spn": "sponsor, sponsoring body",
    "ths": "thesis advisor, advisor, supervisor",
    "wac": "writer of added commentary",
    "wst": "writer of supplementary textual content",
}
# UNIMARC Bibliographic, appendix B.
_UNIMARC_CODES = {
    "005": "act", "010": "adp", "020": "ann", "030": "arr", "040": "art", "060": "asn", "070": "aut",
    "075": "aft", "080": "aui", "100": "ant", "110": "bnd", "160": "bsl", "180": "ctg", "205": "ctb",
    "210": "cmm", "212": "wac", "220": "com", "230": "cmp", "250": "cnd", "280": "dte", "295": "dgg",
    "300": "drt", "310": "dst", "320": "dnr", "340": "edt", "350": "egr", "390": "fmo", "400": "fnd",
    "420": "hnr", "440": "ill", "460": "ive", "470": "ivr", "475": "isb", "480": "lbt", "520": "lyr",
    "545": "mus", "550": "nrt", "557": "orm", "570": "oth", "590": "prf", "595": "res", "600": "pht",
    "610": "prt", "630": "pro", "650": "pbl", "651": "pbd", "660": "rcp", "690": "aus", "721": "sng",
    "723": "spn", "727": "ths", "730": "trl",
}  # fmt: skip
_CODES = _UNIMARC_CODES | {
    term.strip(): code for code, terms in _TERMS.items() for term in (code, *terms.split(","))
}
_PUNCTUATION = re.compile(r"[\s.,;:()\[\]]+")

AUTHOR_ROLES = frozenset(("aut", "cre", "dis", "cmp", "art", "ctg", "pht", "ive", "enj"))
"""Roles that make a contributor the creator of a work."""
EDITOR_ROLES = frozenset(("edt", "edc", "pbd", "com"))


@lru_cache(maxsize=2048)
def parse_role(text: str) -> str:
    """Return the relator code for a term ("ed."), a MARC or UNIMARC code, or a relator URI.

    An unknown term is returned in lower case without punctuation.
    """
    if "://" in text:
        text = text.rstrip("/ .").rpartition("/")[2]
    term = _PUNCTUATION.sub(" ", text.casefold()).strip()
    return _CODES.get(term, term)


def is_known_role(role: str) -> bool:
    """Return whether `role`, a result of `parse_role`, is a relator code with a display name."""
    return role in _TERMS


def get_role_name(role: str) -> str:
    """Return the English term for a relator code ("editor" for "edt"), or `role` if it is unknown."""
    return _TERMS.get(role, role).partition(",")[0]
