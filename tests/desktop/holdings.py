"""A small catalogue with copies, for the tests of the kiosk and of the collection tools."""

import csv

import pressmark

MARKUP_TITLE = "<b>Bold</b> & <img src=x> claims"
_HEADINGS = (
    "Id,Title,Author,Year,Subject,ISBN,Call number,Location,Collection,Barcode,Status,Date added,Access"
)
_ROWS = f"""\
jazz,Jazz styles,"Gridley, Mark",1978,Jazz,9780306406157,ML3506 .G74,Main,Stacks,30001,Available,2001-01-05,
blues,Blues people,"Jones, LeRoi",1963,Blues,,ML3521 .J6,Main,Stacks,30002,Available,2001-01-05,
swing,The swing era,"Schuller, Gunther",1989,Jazz,,ML3530 .S3,Main,Stacks,30003,Available,2001-01-05,
bebop,The birth of bebop,"DeVeaux, Scott",1997,Jazz,,ML3540 .D4,Main,Stacks,30004,Lost,2001-01-05,
folk,Folk songs,"Lomax, Alan",1960,,,ML3551 .L6,Main,Stacks,30005,Available,2001-01-05,
emma1,Emma,"Austen, Jane",1816,Courtship,,PR4034 .E5,Main,Stacks,30006,CHECKEDOUT,2001-01-05,
emma2,Emma,"Austen, Jane",2003,Courtship,,PR4034 .E5 2003,HUNTINGTON,HUNT-FACUL,30007,Available,2020-03-01,
walden1,Walden,"Thoreau, Henry",1854,Solitude,,PS3048 .A1,Main,Stacks,30008,Checked out,2001-01-05,
walden2,Walden.,"Thoreau, Henry",1854,Solitude,,PS3048 .A1,Annex,Stacks,30009,Lost,2001-01-05,
markup,{MARKUP_TITLE},"<i>Tag</i>, A",1990,Markup,,Z253 .T3,<h1>R&D</h1>,,30010,Available,2021-06-01,
secret,Jazz minutes,"Board, The",2000,Jazz,,ML3510 .B6,Main,Stacks,30011,Available,2022-01-01,staff
"""
SERIAL_COPY_COUNT = 14


def create_holdings_catalogue(directory):
    """Import the records, a serial with many copies and 25 pamphlets into `directory`/holdings."""
    rows = list(csv.reader([_HEADINGS, *_ROWS.splitlines()]))
    rows += [
        [
            "annals",
            "Annals of soil",
            "",
            1950,
            "Soil",
            "",
            f"S590 .A{number}",
            "Annex",
            "",
            40000 + number,
            "Available",
        ]
        for number in range(SERIAL_COPY_COUNT)
    ]
    rows += [
        [f"p{number}", f"Pamphlet {number}", f"Author{number}, A", 1950, "Tracts"] for number in range(25)
    ]
    with (path := directory / "holdings.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([*row, *[""] * (len(rows[0]) - len(row))] for row in rows)
    pressmark.import_files(directory / "holdings", [path])
    return directory / "holdings"
