import pytest
from hypothesis import strategies as st

_FRAGMENTS = [
    *("AND", "OR", "NOT", "NEAR/2", "(", ")", '"', "“", "”", "-", "+", "*", "?", "^2", "^", "=", ":", "*:*"),
    *("title:", "author:", "year:", "call:", "isbn:", "language:", "1990", "..", "QA76.5", "1,000", ".", "&"),
    *(
        "name:",
        "added:",
        "status:",
        "marc.650a:",
        "MARC.5xx:",
        "subject:*",
        "2026-12",
        "ML3506..",
        "lc_class:",
    ),
    *(
        "cat",
        "dog",
        "A",
        "e-mail",
        "O'Brien's",
        "J. R.",
        "C++",
        "F#",
        "minor",
        "Été",
        "陶瓷",
        "제주",
        'צה"ל',
        "½",
        "＊",
        "ʼ",
        "ก้",
    ),
]


@pytest.fixture(scope="session")
def query_texts():
    """A strategy for text that is dense with syntax, well-formed or not."""
    spaced = st.tuples(st.sampled_from(_FRAGMENTS), st.sampled_from(["", " ", " "])).map("".join)
    return st.lists(spaced, max_size=10).map("".join) | st.text(max_size=12)
