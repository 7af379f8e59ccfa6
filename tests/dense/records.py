"""Model-written records."""

TEST_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
"""Smaller than the default model."""

FILLER = "The committee met on Tuesday and approved the minutes of the previous meeting. "
THESIS = FILLER * 45 + "Molten lava poured from the crater and ash buried the villages below. " * 12

PUBLIC = [
    {"id": "mi", "title": "Myocardial infarction", "year": 1990, "language": "eng"},
    {"id": "aspirin", "title": "Aspirin after acute coronary thrombosis", "year": 2005, "language": "eng"},
    {
        "id": "cardiac",
        "title": "Cardiac arrest in the elderly",
        "year": 2010,
        "language": "eng",
        "type": "Map",
    },
    {"id": "harbor", "title": "The attack on Pearl Harbor", "year": 1962, "language": "eng"},
    {"id": "darkness", "title": "Heart of darkness", "author": "Conrad, Joseph", "isbn": "9780306406157"},
    {"id": "diet", "title": "Diet after a heart attack", "subject": "Heart -- Diseases", "year": 2001},
    {"id": "soil", "title": "Soil survey"},
    {"id": "soils", "title": "Soil surveys and soil survey methods", "subject": "Soil surveys"},
    {"id": "bread", "title": "Baking bread at home", "abstract": "Loaves, rolls and sourdough."},
    {"id": "thesis", "title": "Collected papers", "fulltext": THESIS},
    {"id": "essay", "title": "An essay", "abstract": "On gardens."},
]
SECRET = "Thrombolysis for infarction of the myocardium"
RECORDS = [
    *PUBLIC[:-1],
    PUBLIC[-1] | {"fulltext": "Pirates buried their gold on a tropical island.", "embargo": "yes"},
    {"id": "secret", "title": SECRET, "access": "staff"},
]


def search_ids(catalogue, query, **options):
    return [hit.record.id for hit in catalogue.search(query, profile="meaning", **options).hits]


def get_scored_page(library, query="heart attack", view="public"):
    with library.open(view) as catalogue:
        page = catalogue.search(query, profile="meaning")
        return [(hit.record.id, hit.score) for hit in page.hits], page.total, page.facets, page.unencoded
