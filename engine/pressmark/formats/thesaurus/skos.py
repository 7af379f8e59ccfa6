"""SKOS thesauri in RDF/XML, Turtle or N-Triples. Nothing that a file points to is fetched."""

import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import quote

lazy from pyoxigraph import Quad, RdfFormat, parse

from pressmark.errors import InputError
from pressmark.formats.thesaurus.headings import list_other_headings, normalize_heading
from pressmark.i18n import tr
from pressmark.records.parse_results import Concept, Rejected

SOURCE = "skos"
"""A concept's URI is unique in the world, so all thesauri share one source."""

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_XL = "http://www.w3.org/2008/05/skos-xl#"
_LABELS = ("prefLabel", "altLabel", "hiddenLabel")
_PROPERTIES = {
    **{_SKOS + name: name for name in (*_LABELS, "broader", "narrower", "notation", "inScheme")},
    **{_XL + name: name for name in (*_LABELS, "literalForm")},
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#type": "type",
    "http://www.w3.org/2002/07/owl#deprecated": "deprecated",
}
_NOT_CONCEPTS = {_SKOS + name for name in ("ConceptScheme", "Collection", "OrderedCollection")}

_RDF_XML = re.compile(rb"(?:\s|<!--.*?-->|<[?!][^<]*)*+<(?:[-\w.]+:)?RDF\s", re.DOTALL)
_TURTLE = re.compile(
    rb"(?:\s|#[^\n]*+)*+(?:@?(?:prefix\s+[-\w.]*:|base)\s*<"
    rb"|(?:<[^<>\s]*>|_:\S+)\s+(?:<(?:\w+://|urn:)[^<>\s]+>|a\s+<))",
    re.IGNORECASE,
)
_OTHER_VOCABULARY = (b"purl.org/dc/", b"id.loc.gov/ontologies/bibframe")
# Ontology editors declare entities as short names for namespaces. Any other kind could swell without limit.
_UNSAFE_ENTITY = re.compile(r"""!ENTITY(?!\s+[-\w.]+\s+(?:"[^"&%<]{0,200}"|'[^'&%<]{0,200}')\s*>)""")

Value = tuple[str, str]
"""A URI or a literal's text, and the literal's language."""
Graph = dict[str, dict[str, list[Value]]]


def is_skos(head: bytes) -> bool:
    """Return whether `head`, the start of a file in UTF-8, is RDF other than bibliographic records."""
    head = head.removeprefix(b"\xef\xbb\xbf")
    if _RDF_XML.match(head):
        return b"/skos" in head or not any(name in head for name in _OTHER_VOCABULARY)
    return _TURTLE.match(head) is not None


def _parse_quads(text: str, name: str) -> Iterator[Quad]:
    is_xml = _RDF_XML.match(text[:65536].encode()) is not None
    if is_xml and _UNSAFE_ENTITY.search(text):
        raise InputError(t"it declares an XML entity that is more than a short name for a namespace")
    if is_xml:
        # The text is already decoded, whichever encoding its declaration names.
        text = re.sub(r"\A\s*<\?xml\s[^>]*>", "", text, count=1)
    # N-Triples is a subset of Turtle.
    syntax = RdfFormat.RDF_XML if is_xml else RdfFormat.TURTLE
    try:
        yield from parse(text, syntax, base_iri="file:///" + quote(name), lenient=True)
    except SyntaxError as error:
        raise InputError(t"it is not well-formed {syntax.name}: {error.msg}") from error
    # The parser takes a file that is cut short between two elements for a whole one.
    if is_xml and not re.search(r"RDF\s*>(?:\s|<!--.*?-->)*\Z", text[-65536:], re.DOTALL):
        raise InputError(t"it is cut short: its RDF element is never closed")


def _build_graph(text: str, name: str) -> Graph:
    graph: Graph = defaultdict(lambda: defaultdict(list))
    for quad in _parse_quads(text, name):
        if property_name := _PROPERTIES.get(quad.predicate.value):
            subject, value = (getattr(node, "value", "") for node in (quad.subject, quad.object))
            graph[subject][property_name].append((value, getattr(quad.object, "language", None) or ""))
    for subject, properties in list(graph.items()):
        for relation, inverse in (("broader", "narrower"), ("narrower", "broader")):
            for other, _ in properties.get(relation, ()):
                if other != subject:
                    graph[other][inverse].append((subject, ""))
    return graph


def _get_labels(graph: Graph, subject: str, kind: str) -> list[str]:
    """Return the labels of one `kind`: English first, then untagged ones, then the rest by language."""
    values: list[Value] = []
    for value in graph[subject][kind]:
        values += graph[value[0]]["literalForm"] if value[0] in graph and not value[1] else [value]
    values.sort(key=lambda label: (label[1].lower().partition("-")[0] != "en", label[1]))
    labels = [normalize_heading(text) for text, _ in values]
    # Some thesauri put a class mark before the label, as in "N.03 Peoples".
    for notation, _ in graph[subject]["notation"]:
        if any(map(str.isdigit, notation)):
            labels = [label.removeprefix(notation + " ") for label in labels]
    return [label for label in labels if label]


def _is_concept(properties: dict[str, list[Value]]) -> bool:
    types = {value for value, _ in properties["type"]}
    is_implied = bool(properties["prefLabel"] or (properties["deprecated"] and properties["inScheme"]))
    return _SKOS + "Concept" in types or (is_implied and types.isdisjoint(_NOT_CONCEPTS))


def read_concepts(text: str, name: str) -> Iterator[Concept | Rejected]:
    """Yield the concepts in `text`, the content of the file `name`. Raise InputError if it is not SKOS.

    The heading is the English preferred label if there is one. All other labels are see-from forms.
    """
    graph = _build_graph(text.removeprefix("\ufeff"), name)
    preferred = {
        subject: _get_labels(graph, subject, "prefLabel") for subject in graph if _is_concept(graph[subject])
    }
    if not preferred:
        raise InputError(t"it is RDF, but holds no SKOS concepts")
    headings = {subject: labels[0] for subject, labels in preferred.items() if labels}
    for subject, labels in preferred.items():
        properties, heading = graph[subject], headings.get(subject, "")
        location = tr(t"{name}, concept {subject}")
        deleted = any(value in ("true", "1") for value, _ in properties["deprecated"])
        if not (heading or deleted):
            yield Rejected(location, tr(t"the concept has no preferred label (skos:prefLabel)"))
            continue
        narrower, broader = (
            list_other_headings((headings.get(other, "") for other, _ in properties[relation]), heading)
            for relation in ("narrower", "broader")
        )
        forms = labels + _get_labels(graph, subject, "altLabel") + _get_labels(graph, subject, "hiddenLabel")
        yield Concept(
            location,
            SOURCE,
            # A blank node's name changes from one reading to the next.
            id=subject if ":" in subject else heading,
            heading=heading,
            field="subject",
            see_from=list_other_headings(forms, heading),
            narrower=narrower,
            broader=broader,
            deleted=deleted,
        )
