"""What Pressmark knows about one work, whichever format it came in."""

from typing import Literal

from msgspec import Struct

from pressmark.records.availability import Availability, parse_availability
from pressmark.records.names import Contributor, resolve_contributors

Access = Literal["public", "staff"]

MARC_FORMAT = "marc"
"""`Record.format` of a record whose original is binary MARC."""


class Copy(Struct, frozen=True, omit_defaults=True, gc=False):
    """One physical item."""

    location: str = ""
    collection: str = ""
    call_number: str = ""
    volume: str = ""
    status: str = ""
    barcode: str = ""
    access: Access = "public"
    holdings_id: str = ""
    """The holdings record that it came from, if that was a record of its own."""
    runs: tuple[str, ...] = ()
    """On that record's first copy, its statements of holdings, which go when it is replaced."""
    due_date: str = ""
    added: str = ""
    """The date of acquisition. Like `due_date`, `YYYY-MM-DD` or empty."""
    location_code: str = ""
    collection_code: str = ""
    """This and `location_code` keep the file's code where the library's mapping gave it a name."""

    @property
    def availability(self) -> Availability:
        """What `status` and `due_date` said when the copy was exported."""
        availability = parse_availability(self.status)
        return "on loan" if self.due_date and availability in ("", "available") else availability


class Host(Struct, frozen=True, omit_defaults=True, gc=False):
    """The journal or book that contains an article or chapter."""

    title: str = ""
    volume: str = ""
    issue: str = ""
    pages: str = ""
    """A page or a range with a hyphen: "45-67"."""
    issn: str = ""
    isbn: str = ""


class Link(Struct, frozen=True, omit_defaults=True, gc=False):
    url: str
    label: str = ""
    access: Access = "public"
    """"staff" for a path on the cataloguer's own computer."""


class Related(Struct, frozen=True, omit_defaults=True, gc=False):
    relation: Literal["earlier", "later", "version"]
    title: str
    identifier: str = ""


class Record(Struct, frozen=True, omit_defaults=True, gc=False):
    """A bibliographic record. `source` and `id` together identify it.

    Stored under these attribute names, so add attributes with defaults and never rename one.
    """

    id: str
    title: str = ""
    source: str = ""
    nonfiling: int = 0
    """Leading characters of the title, such as "The ", that filing skips."""
    parallel_title: tuple[str, ...] = ()
    """The title itself in another script."""
    other_title: tuple[str, ...] = ()
    author: tuple[str, ...] = ()
    subject: tuple[str, ...] = ()
    """Headings, with " -- " between subdivisions."""
    series: tuple[str, ...] = ()
    abstract: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    publisher: tuple[str, ...] = ()
    fulltext: tuple[str, ...] = ()
    """One string a page."""
    place: str = ""
    edition: str = ""
    extent: str = ""
    year: str = ""
    """The date as it is shown: "1984", "[1994?]", "199u", "1869-"."""
    years: tuple[int, int] | None = None
    """The first and last year that the date can mean. A serial still running ends in `STILL_RUNNING`."""
    language: tuple[str, ...] = ()
    """MARC codes, the main language first."""
    type: tuple[str, ...] = ()
    """The general type first, then any specific formats: ("Sound recording", "Audiobook")."""
    availability: tuple[str, ...] = ()
    """"Online", "Print" or both."""
    collection: tuple[str, ...] = ()
    location: tuple[str, ...] = ()
    call_number: tuple[str, ...] = ()
    barcode: tuple[str, ...] = ()
    """This and the three above include the values of every copy."""
    isbn: tuple[str, ...] = ()
    issn: tuple[str, ...] = ()
    doi: tuple[str, ...] = ()
    number: tuple[str, ...] = ()
    copies: tuple[Copy, ...] = ()
    holdings: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    related: tuple[Related, ...] = ()
    citations: int | None = None
    cites: tuple[str, ...] = ()
    """The ids of the records that it cites, where a file lists them."""
    access: Access = "public"
    staff_notes: tuple[tuple[str, str], ...] = ()
    """Labelled values for the staff view alone, such as a spreadsheet's donor column."""
    fulltext_access: Access = "public"
    """"staff" for a restricted or embargoed work, whose description is public all the same."""
    partial: bool = False
    """A copy with its private parts taken out."""
    format: str = ""
    """The format of the record's original bytes."""
    id_origin: Literal["file", "system", "generated"] = "file"
    """"system" for a library system's or repository's own key, which proves identity across imports.

    "file" for an id that only its file vouches for, such as a spreadsheet's id column or a BibTeX key.
    """
    alternate_ids: tuple[str, ...] = ()
    """Other system keys of the same record, each with its scheme, such as an OAI identifier."""
    version: str = ""
    """When its system last changed it (MARC 005, an OAI datestamp), as `YYYY-MM-DDTHH:MM:SS`."""
    embargo_end: str = ""
    """The ISO date from which `fulltext` is public, if only an embargo restricts it."""
    credits: tuple[Contributor, ...] = ()
    """What the file says of contributors beyond their names in `author`. Read `contributors` instead."""
    responsibility: str = ""
    """The statement of responsibility: "Nora Varley ; translated by Edmund Quayle"."""
    series_numbers: tuple[tuple[str, str], ...] = ()
    """A value of `series` and the record's number in it, as written: ("Estuary papers", "no. 12")."""
    host: Host | None = None
    contents_title: tuple[str, ...] = ()
    contents_author: tuple[str, ...] = ()
    linked_issn: tuple[str, ...] = ()
    """The ISSNs of its series, its other formats, and its earlier and later titles."""
    cancelled_isbn: tuple[str, ...] = ()
    """Invalid ISBNs and those of other formats. They find the record, but do not count as held."""
    classification: tuple[str, ...] = ()
    """Class numbers (LC, Dewey, UDC, NLM). `call_number` holds the shelf marks."""
    added: str = ""
    """When the record was created, as `YYYY-MM-DD`. Read `date_added` instead."""
    has_private_fields: bool = False
    """The original has fields that only staff may see, so the public view needs a redacted copy of it."""
    uniform_title: str = ""
    """The title of the work, whatever this edition calls it. It is in `other_title` too."""
    format_links: tuple[str, ...] = ()
    """The control numbers, ISSNs and ISBNs of the same work in other formats, as MARC 776 gives them."""
    work_labels: tuple[str, ...] = ()
    """Opaque labels from a librarian's joins. Records that share one are one work."""
    is_split_from_work: bool = False
    """A librarian took it out of the work that its title, creator and links would put it in."""

    @property
    def contributors(self) -> tuple[Contributor, ...]:
        """Every contributor, in the order of `author`, with roles and parsed name."""
        return resolve_contributors(self.author, self.credits)

    @property
    def date_added(self) -> str:
        """When the first copy was acquired, or else `added`."""
        return min(filter(None, (copy.added for copy in self.copies)), default=self.added)

    @property
    def statuses(self) -> tuple[Availability, ...]:
        """The distinct known values of `Copy.availability` among its copies."""
        if not self.copies:
            return ()
        return (*dict.fromkeys(filter(None, (copy.availability for copy in self.copies))),)

    @property
    def shelf_mark(self) -> str:
        """The call number that it files under: its first shelf mark, or else its first class number."""
        return (self.call_number or self.classification or ("",))[0]

    def get_identifiers(self, field: str) -> tuple[str, ...]:
        """Return the values that a search of `field`, one of `EXACT_FIELDS` other than "id", matches."""
        if field == "isbn":
            return self.isbn + self.cancelled_isbn
        if field == "issn":
            return self.issn + self.linked_issn + ((self.host.issn,) if self.host and self.host.issn else ())
        if field == "call_number":
            return (*dict.fromkeys(self.call_number + self.classification),)
        values: tuple[str, ...] = getattr(self, field)
        return values


STILL_RUNNING = 9999

WORK_OVERRIDE_ATTRIBUTES = ("work_labels", "is_split_from_work")
"""Set by a librarian and inherited by a record's later versions. No file carries them."""
