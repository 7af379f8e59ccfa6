import unicodedata
from itertools import filterfalse

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pressmark.analysis.folding import fold_text
from pressmark.analysis.highlighter import highlight, snippet
from pressmark.analysis.stemming import STEMMERS, get_stemmer_id, stem_term, stem_terms
from pressmark.analysis.tokenizer import (
    MAX_TERM_LENGTH,
    analyze_chunk,
    analyze_chunk_fully,
    expand_digraphs,
    get_simple_term,
    tokenize_text,
)

EDGE_CASE_CHARACTERS = (
    "abcdfgls tnAC019.,-'’ʼʹ`&#+♯♭/()\"éüÅß½İΣ\u0301\u0361\u200c\u00ad中文圖カ\u3099한אִبَकि्ก้"
)
texts = st.text(EDGE_CASE_CHARACTERS, max_size=25) | st.text(max_size=15)


def get_indexed_terms(text):
    chunks = [analyze_chunk(chunk) for chunk in text.split()]
    return {term for chunk in chunks for term in (*chunk.terms, *dict.fromkeys(t for _, t in chunk.stacked))}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("To Be, or NOT to be?", "to be or not to be"),
        ("C++ C# F♯ B♭ A+ C++11 Google+ #1", "c++ c# f# bb a+ c++ 11 google 1"),
        ("Smoke & cedar, R&D, a && b", "smoke and cedar r and d a and b"),
        ("Søren Kjær, Łódź, Straße, Þór, Đặng, œuvre", "soren kjaer lodz strasse thor dang oeuvre"),
        ("İstanbul Iğdır", "istanbul igdir"),
        ("Semʹi͡a Kuznet︠s︡ova Qurʼān Hawaiʻi", "semia kuznetsova quran hawaii"),
        ("ﬁnal ＡＢＣ１２３ H₂O soft\u00adware", "final abc123 h2o software"),
        ("8½ №5", "8 1 2 no 5"),
        ("1,500,000 3.14 1914-18 1851,1852", "1500000 3.14 1914 18 1851 1852"),
        ("Park—Georgia--History", "park georgia history"),
        ("ΔΡΟΜΟΣ δρόμος ᾠδή ᾨδή", "δρομοσ δρομοσ ωδη ωδη"),
        ("Ёлка Война", "елка война"),
        ("أَخْبَارُ إسلام مدينة ١٩٨٤", "اخبار اسلام مدينه 1984"),
        ('שָׁלוֹם צה"ל צה״ל', "שלום צהל צהל"),
        ("किला काला क़िला தமிழ்", "किला काला किला தமிழ்"),
        ("宋代11回 ｶﾞｽ 제주", "宋 代 11 回 が す 제 주"),
        ("圖書館 图书馆 ネコ ねこ", "图 书 馆 图 书 馆 ね こ ね こ"),
        ("Ինչո՞ւ sƿa", "ինչու swa"),
        ("col·lecció", "colleccio"),
        ("... ?! —", ""),
    ],
)
def test_tokenize_text(text, expected):
    assert tokenize_text(text) == expected.split()


@pytest.mark.parametrize(
    ("text", "forms"),
    [
        ("E-mail", "e mail email"),
        ("co‑operate", "co operate cooperate"),
        ("L’homme", "l homme lhomme"),
        ("O'Brien's", "o briens obriens obrien brien"),
        ("Gulliver's", "gullivers gulliver"),
        ("Don't", "dont"),
        ("M.R.K.", "m r k mrk"),
        ("non-U.S.", "non u s us"),
        ("COVID-19", "covid 19 covid19"),
        ("1-2", "1 2"),
        ("Node.js", "node js nodejs"),
        ("end.Then", "end then"),
        ("Müller", "muller mueller"),
        ("A\u030arhus-Köln", "arhus koln arhuskoln aarhus koeln aarhuskoeln"),
        ("F-sharp", "f sharp f#"),
        ("30.000", "30.000 30000"),
    ],
)
def test_alternate_spellings_are_indexed(text, forms):
    assert get_indexed_terms(text) == set(forms.split())


def test_catenated_term_is_stacked_on_its_first_token():
    assert analyze_chunk("supply/anti-inflation") == (
        ("supply", "anti", "inflation"),
        ((1, "antiinflation"),),
    )


@settings(max_examples=1000)
@given(texts | st.lists(st.sampled_from([*"ab19--./,(_", "sharp"])).map("".join))
def test_fast_path_equals_the_full_analysis(text):
    for chunk in filterfalse(expand_digraphs, text.split()):
        assert analyze_chunk(chunk) == analyze_chunk_fully(chunk)
        assert not get_simple_term(chunk) or analyze_chunk_fully(chunk) == ((get_simple_term(chunk),), ())


@settings(max_examples=500)
@given(texts)
def test_composed_and_decomposed_text_give_the_same_terms(text):
    assert tokenize_text(unicodedata.normalize("NFD", text)) == tokenize_text(
        unicodedata.normalize("NFC", text)
    )


@settings(max_examples=500)
@given(texts)
def test_tokenization_is_idempotent(text):
    for term in tokenize_text(text):
        assert tokenize_text(term) == [term]


def test_chinese_simplification_is_idempotent():
    folded = fold_text("".join(map(chr, (*range(0x3400, 0xA000), *range(0x20000, 0x2A6E0)))))
    assert fold_text(folded) == folded


def test_long_term_is_truncated():
    assert tokenize_text("x" * 5000) == ["x" * MAX_TERM_LENGTH]


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("eng", "nursing", "nurses"),
        ("", "rains", "rain"),
        ("fre", "chevaux", "cheval"),
        ("fre", "aimées", "aimé"),
        ("fre", "première", "premier"),
        ("por", "lições", "lição"),
        ("ara", "المدينة", "مدينة"),
        ("rus", "войны", "война"),
    ],
)
def test_stems_follow_the_language(language, one, other):
    assert len(set(stem_terms(get_stemmer_id(language), tokenize_text(f"{one} {other}")))) == 1


def test_language_without_a_stemmer_is_not_stemmed():
    assert stem_term(get_stemmer_id("vie"), "trains") == "trains"


def test_every_stemmer_exists_and_gives_no_empty_stem():
    assert all(all(stem_terms(index, ["s", "a", "books"])) for index in range(len(STEMMERS)))


@pytest.mark.parametrize(
    ("text", "forms", "marked"),
    [
        ("Rain, (rain) and trains", ["rain"], ["Rain", "rain"]),
        ("Die Straße nach Ło\u0301dz\u0301.", ["strasse", "lodz"], ["Straße", "Ło\u0301dz\u0301"]),
        ("E-mail by mail", ["email", "mail"], ["E-mail", "mail"]),
        ("L'homme", ["homme"], ["homme"]),
        ("Herr Mu\u0308ller, Muller", ["mueller"], ["Mu\u0308ller"]),
        ("宋代陶瓷工艺", ["陶", "瓷"], ["陶", "瓷"]),
        ("C++ & C", ["c++", "and"], ["C++", "&"]),
    ],
)
def test_highlight(text, forms, marked):
    assert [text[start:end] for start, end, _ in highlight(text, forms)] == marked


@settings(max_examples=700)
@given(texts)
def test_highlight_matches_exactly_the_indexed_terms(text):
    for form in get_indexed_terms(text):
        assert highlight(text, [form])
    assert not highlight(text, {"a", "s", "and", "中"} - get_indexed_terms(text))
    offsets = [
        offset for start, end, _ in highlight(text, get_indexed_terms(text)) for offset in (start, end)
    ]
    assert offsets == sorted(offsets)
    assert all(0 <= offset <= len(text) for offset in offsets)


def test_snippet_selects_the_window_with_most_distinct_terms():
    text = "soil soil soil " + "filler " * 30 + "a soil survey of note " + "filler " * 30
    assert snippet(text, ["soil", "survey"], 30) == "…a soil survey of note…"


@given(texts, st.integers(0, 30))
def test_snippet_does_not_exceed_its_width(text, width):
    actual = snippet(text * 3, tokenize_text(text)[-1:], width)
    assert len(actual) <= width
    assert actual.strip("…") in " ".join((text * 3).split())
