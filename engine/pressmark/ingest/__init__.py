"""Turns parsed files into one atomic change of a catalogue, on any backend."""

lazy from pressmark.ingest.access_rules import RULE_FIELDS as RULE_FIELDS
lazy from pressmark.ingest.identity_resolution import ConflictPolicy as ConflictPolicy
lazy from pressmark.ingest.import_log import ImportSummary as ImportSummary
lazy from pressmark.ingest.report import Conflict as Conflict
lazy from pressmark.ingest.report import ImportRefusedError as ImportRefusedError
lazy from pressmark.ingest.report import ImportReport as ImportReport
lazy from pressmark.ingest.report import Problem as Problem
lazy from pressmark.ingest.report import RecordChange as RecordChange
lazy from pressmark.ingest.report import WarningGroup as WarningGroup
lazy from pressmark.ingest.report import mask_variable_text as mask_variable_text
