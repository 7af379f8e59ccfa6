"""The record and the library codes that it carries."""

lazy from pressmark.records.availability import Availability as Availability
lazy from pressmark.records.names import Contributor as Contributor
lazy from pressmark.records.record import STILL_RUNNING as STILL_RUNNING
lazy from pressmark.records.record import Host as Host
lazy from pressmark.records.roles import get_role_name as get_role_name
lazy from pressmark.records.searched_text import get_searched_text as get_searched_text
lazy from pressmark.records.series import get_series_number as get_series_number
