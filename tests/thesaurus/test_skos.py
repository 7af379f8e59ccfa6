import gzip

import pytest

from pressmark import InputError
from pressmark.formats.thesaurus.skos import is_skos, read_concepts
from pressmark.records.parse_results import Concept, Rejected

SKOS = "http://www.w3.org/2004/02/skos/core#"
PREFIXES = f"""\ufeff# Animals
@prefix skos: <{SKOS}> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> . @prefix : <urn:x:> .
"""
TURTLE = f"""{PREFIXES}
:scheme a skos:ConceptScheme ; skos:prefLabel "Animals" .
:dogs a skos:Concept ; skos:prefLabel "Chiens"@fr, "Dogs"@en-GB ; skos:altLabel "Hounds" ;
    skos:broader :pets .
:pets skos:prefLabel "Animals--Pets" .
"""
TRIPLES = f"""<urn:x:dogs> <{SKOS}prefLabel> "Chiens"@fr .
<urn:x:dogs> <{SKOS}prefLabel> "Dogs"@en .
<urn:x:dogs> <{SKOS}hiddenLabel> "Hounds" .
<urn:x:pets> <{SKOS}prefLabel> "Animals -- Pets" .
<urn:x:pets> <{SKOS}narrower> <urn:x:dogs> .
"""
XML = f"""<?xml version="1.0" encoding="ISO-8859-1"?>
<!-- Animals, <b>tame</b> -->
<!DOCTYPE rdf:RDF [<!ENTITY x "urn:x:">]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="{SKOS}">
  <Concept rdf:about="&x;dogs">
    <prefLabel xml:lang="fr">Chiens</prefLabel><prefLabel xml:lang="en">Dogs</prefLabel>
    <altLabel>Hounds</altLabel><broader rdf:resource="&x;pets"/>
  </Concept>
  <Concept rdf:about="&x;pets"><prefLabel>Animals--Pets</prefLabel></Concept>
</rdf:RDF>
"""


@pytest.mark.parametrize("text", [TURTLE, TRIPLES, XML], ids=["turtle", "triples", "xml"])
def test_each_syntax_gives_the_same_concepts(text):
    assert is_skos(text.encode())
    dogs, pets = read_concepts(text, "animals")
    assert (dogs.id, dogs.heading, dogs.field) == ("urn:x:dogs", "Dogs", "subject")
    assert (dogs.see_from, dogs.broader) == (("Chiens", "Hounds"), ("Animals -- Pets",))
    assert (pets.heading, pets.narrower) == ("Animals -- Pets", ("Dogs",))


@pytest.mark.parametrize(
    "head",
    [
        b"title,author\nEmma,Austen",
        b'<collection xmlns="http://www.loc.gov/MARC21/slim"><record>',
        b"<collection> <marc:record>",
        b"@book{key, title={Base}}",
        b'<rdf:RDF xmlns:dc="http://purl.org/dc/elements/1.1/">',
    ],
)
def test_other_formats_are_not_recognised(head):
    assert not is_skos(head)


def test_extended_labels_retired_concepts_and_concepts_without_a_label():
    cats, retired, unnamed = read_concepts(
        f"""{PREFIXES}
        :cats xl:prefLabel [ xl:literalForm "K.2 Cats"@en ] ; xl:altLabel :label ; skos:notation "K.2" .
        :label xl:literalForm "Felines" .
        :old a skos:Concept ; <http://www.w3.org/2002/07/owl#deprecated> true .
        <relative> a skos:Concept .""",
        "my animals.ttl",
    )
    assert (cats.heading, cats.see_from) == ("Cats", ("Felines",))
    assert retired.deleted
    assert isinstance(unnamed, Rejected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TURTLE[:-10], "not well-formed Turtle.*line 7"),
        (XML.removesuffix("</rdf:RDF>\n"), "cut short"),
        (XML.replace('"urn:x:"', 'SYSTEM "other.txt"'), "entity"),
        (XML.replace('"urn:x:">', '"urn:x:"><!ENTITY y "&x;&x;">'), "entity"),
        ('<urn:a> <urn:b> "c" .', "no SKOS concepts"),
    ],
    ids=["turtle cut", "xml cut", "external entity", "nested entity", "no concepts"],
)
def test_a_bad_file_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        list(read_concepts(text, "animals"))


@pytest.mark.parametrize(
    ("name", "count"),
    # One more of STW's 6,244 is marked as deprecated.
    [("unesco-thesaurus.ttl", 4414), ("stw-9.06.ttl", 6243), ("lcsh-government-policy.rdf", 554)],
)
def test_published_thesauri_have_the_concepts_that_rdflib_counts(shared_data, name, count):
    data = gzip.decompress((shared_data / f"vocab/skos/{name}.gz").read_bytes())
    assert is_skos(data[:4096])
    concepts = list(read_concepts(data.decode(), name))
    assert all(isinstance(concept, Concept) for concept in concepts)
    assert sum(not concept.deleted for concept in concepts) == count
