"""Writes `format-1-site.zip`, with a site's own mapping choices. It must run under the format 1 release.

Each word that begins with "secret" was for staff then, and each that begins with "local" must be now.
"""

import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch

import pressmark

BOOK, HOLDINGS = "=LDR  00000nam a2200000 a 4500", "=LDR  00000ny  a2200000 n 4500"

SITE_MAPPING = """
private = ["245c", "500|9*|"]
[fields]
call_number = ["082ab"]
subject = ["650a", "971a"]
[items.852]
hidden = { z = "vault" }
"""

DEFAULT_RECORDS = rf"""{BOOK}
=001  default
=003  DLC
=005  20200102030405.0
=020  \\$a9780261102217$z9780261103344
=050  00$aQE75$b.P9
=090  \\$aSHELF 1
=100  1\$aVarley, Nora,$eauthor.
=245  10$aEstuary birds /$cNora Varley ; edited by Edmund Quayle.
=250  \\$aLarge print ed.
=490  0\$aEstuary papers ;$vno. 12
=500  \\$aIncludes maps.
=591  \\$aBought for localprice.
=700  1\$aQuayle, Edmund,$eeditor.
=856  40$uhttps://example.org/birds.txt
=970  \\$alocalinvoice

{HOLDINGS}
=001  h1
=003  DLC
=004  default
=852  \\$bAnnex$p900
=866  \\$av.1-5

{BOOK}
=001  fields
=245  10$aTide tables
=970  \\$alocalvendor

{BOOK}
=001  koha
=245  10$aHarbour charts
=952  \\$aMAIN$bMAIN$p700$q2030-01-15$d2019-05-06$gsecretcost
=999  \\$c77$d77

{BOOK}
=001  folio
=245  10$aThe localsuppressed report
=999  ff$i5c1b$t1

{BOOK}
=001  ruled
=245  10$aThe secretruled minutes
=591  \\$aWithhold
"""

SITE_RECORDS = rf"""{BOOK}
=001  site
=050  00$aQE75$b.P9
=082  04$a551.4
=245  10$aSalt marshes /$cby secretauthor.
=500  9\$aA secretremark.
=500  \\$aAn open remark.
=650  \0$aMarshes
=852  \\$bMain$p801
=852  \\$bsecretroom$p802$zvault
=971  \\$aFens
"""

PRESET_RECORDS = rf"""{BOOK}
=001  preset
=245  10$aRiver gauges
=945  \\$i600$sm$z03-04-2018
"""

REFERENCE = """TY  - BOOK
ID  - ris
TI  - Dune grasses
AU  - Varley, Nora
ED  - Quayle, Edmund
N1  - A localopinion
L1  - file:///home/localuser/grasses.pdf
ER  -
"""

SHEET = """id,title,Donor,Hide from OPAC
shown,"Reed beds (Wetlands, #2)",secretdonor,no
hidden,The localhidden ledger,,yes
weeded,The localweeded diary,,no
"""


def write_archive(directory: Path) -> None:
    library, output = directory / "site" / "library", directory / "site"

    def write_file(name: str, text: str) -> Path:
        (directory / name).write_text(text, encoding="utf-8")
        return directory / name

    (directory / "texts").mkdir()
    write_file("texts/birds.txt", "Curlews feed at low water.")
    pressmark.import_files(
        library, [write_file("default.mrk", DEFAULT_RECORDS), write_file("sheet.csv", SHEET),
        write_file("reference.ris", REFERENCE)], fulltext=directory / "texts",
    )  # fmt: skip
    pressmark.pin(library, 1)
    mapping = write_file("site.toml", SITE_MAPPING)
    pressmark.import_files(library, [write_file("site.mrk", SITE_RECORDS)], mapping=mapping)
    pressmark.import_files(library, [write_file("preset.mrk", PRESET_RECORDS)], preset="sierra")
    pressmark.set_access_rules(library, [pressmark.AccessRule("notes", "Withhold")])
    hiding = write_file("hiding.csv", "id,title,access\nweeded,The localweeded diary,staff\n")
    pressmark.import_files(library, [hiding])
    pressmark.delete_records(library, ["weeded"])
    pressmark.embed(library, download=True)
    (library / "librarian").mkdir()
    (library / "librarian" / "notebook.json").write_text('{"lists": {"Birds": [["DLC", "default"]]}}')
    pressmark.publish(library, output / "published")
    shutil.make_archive(str(Path(__file__).with_name("format-1-site")), "zip", output)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as work,
        patch("getpass.getuser", lambda: "librarian"),
        patch("platform.node", lambda: "desk"),
    ):
        write_archive(Path(work))
