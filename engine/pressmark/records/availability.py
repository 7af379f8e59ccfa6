"""Maps the status words of library systems and spreadsheets to a few availability values."""

import re
from functools import lru_cache
from typing import Literal

Availability = Literal[
    "", "available", "on loan", "on hold", "in transit", "on order", "unavailable", "lost", "withdrawn"
]
"""Empty where the status is missing or not understood. "available" means on the shelf."""

# The first match wins: "Lost and paid, withdrawn" is withdrawn, and "Not available" is not available.
_STATUS_PATTERNS: dict[Availability, str] = {
    "withdrawn": r"withdr[ae]wn?|discard|weed|deaccession|deleted|disposed|\bsold\b|pilonn?[eé]|ausgesondert",
    "lost": r"lost|missing|stolen|claim|long ?overdue|billed|perdu|verloren|vermisst",
    "on hold": r"on hold|hold ?shelf|holds shelf|^holds?$|awaiting (?:pickup|collection)|^paged|^reserved",
    "in transit": r"transit",
    "on order": r"on ?order|^ordered|in ?process|processing|catalog(?:u)?ing|acquisition",
    "unavailable": r"unavailable|not (?:available|in place|on (?:the )?shelf)|damaged|repair|bindery|"
    r"mending|conservation|indisponible",
    "available": r"not? (?:for |on )?loan|not checked ?out|\bavailable|on (?:the )?shel(?:f|ves)|in place|"
    r"checked ?in|reshelving|returned|library use|in library|in stock|reference|non ?circ|^in$|^reserves$|"
    r"display|disponible|verf[uü]gbar",
    "on loan": r"\bon ?loan|^loan$|loaned|checked ?out|charged|issued|borrowed|\blent\b|"
    r"\b(?:over)?due\b|^out$|emprunt|en pr[eê]t|ausgeliehen|entliehen",
}


@lru_cache(maxsize=1024)
def parse_availability(status: str) -> Availability:
    """Return the availability that a status such as "Checked out" or "LOST-ASSUM" stands for."""
    words = re.sub(r"[\W_]+", " ", status.casefold()).strip()
    return next((value for value, pattern in _STATUS_PATTERNS.items() if re.search(pattern, words)), "")
