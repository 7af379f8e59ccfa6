"""Query planning, matching, scoring and top-k selection."""

lazy from pressmark.retrieval.changes import ChangeKind as ChangeKind
lazy from pressmark.retrieval.changes import QueryChange as QueryChange
lazy from pressmark.retrieval.request import SearchOptions as SearchOptions
lazy from pressmark.retrieval.request import SearchRequest as SearchRequest
