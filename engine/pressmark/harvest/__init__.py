"""Downloads records from an OAI-PMH 2.0 repository. `pressmark.admin` imports them."""

lazy from pressmark.harvest.client import OaiClient as OaiClient
lazy from pressmark.harvest.connection import Connection as Connection
lazy from pressmark.harvest.connection import HarvestError as HarvestError
lazy from pressmark.harvest.discovery import Repository as Repository
lazy from pressmark.harvest.discovery import describe_repository as describe_repository
lazy from pressmark.harvest.discovery import fetch_sample_page as fetch_sample_page
