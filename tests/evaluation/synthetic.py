"""A synthetic catalogue whose ideal ranking is known."""

import random

import pressmark

SUBJECTS = [f"topic{first}{second}" for first in "bcdfg" for second in "klmnpq"]


def records():
    """Yield eight records per subject: two relevant, recent ones with it as a heading, and six as a title."""
    rng, filler = random.Random(1), [f"word{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    for subject in SUBJECTS:
        for index in range(8):
            words, is_relevant = rng.sample(filler, 5), index >= 6
            title, heading = (words[0], subject) if is_relevant else (subject, words[0])
            yield {
                "id": f"{subject}-{index}",
                "title": f"{title} {words[1]}",
                "subject": heading,
                "abstract": " ".join(words[2:]),
                "year": rng.randint(2010, 2020) if is_relevant else rng.randint(1900, 1990),
                "language": "fre" if subject in SUBJECTS[:10] else "eng",
                "type": "Book",
            }


def judgments(subjects=SUBJECTS):
    return pressmark.Judgments(
        {subject: pressmark.JudgedQuery(subject) for subject in subjects},
        {subject: {f"{subject}-0": 0, f"{subject}-6": 1, f"{subject}-7": 1} for subject in subjects},
    )
