"""The decoding of LaTeX without a parser agrees with pylatexenc."""

import random

from pressmark.formats.bibliography.latex import decode_latex

PIECES = [*"ab é-'`!?&%#_^~\"<[\n\t", "  ", "{}", "{c}", r"\&", r"\%", r"\$", r"\#", r"\_"]


def test_escaped_characters_decode_as_they_do_beside_a_command():
    generator = random.Random(0)
    for _ in range(500):
        pieces = [r"\&", *generator.choices(PIECES, k=generator.randrange(8))]
        text = "".join(generator.sample(pieces, len(pieces)))
        assert "ß" + decode_latex(text) == decode_latex(r"{\ss}" + text), text


def test_escaped_characters_lose_their_backslashes():
    assert decode_latex(r"R\&D: 5\% of \$3 -{}- a\_b \#1") == "R&D: 5% of $3 -- a_b #1"
