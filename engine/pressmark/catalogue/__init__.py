"""The facade over a catalogue, whichever backend holds it."""

lazy from pressmark.catalogue.backend import CatalogueBackend as CatalogueBackend
lazy from pressmark.catalogue.backend import get_backend as get_backend
lazy from pressmark.catalogue.operations import check as check
lazy from pressmark.catalogue.operations import delete_records as delete_records
lazy from pressmark.catalogue.operations import get_source_settings as get_source_settings
lazy from pressmark.catalogue.operations import import_files as import_files
lazy from pressmark.catalogue.operations import list_imports as list_imports
lazy from pressmark.catalogue.operations import needs_upgrade as needs_upgrade
lazy from pressmark.catalogue.operations import open_expired_embargoes as open_expired_embargoes
lazy from pressmark.catalogue.operations import preview_import as preview_import
lazy from pressmark.catalogue.operations import read_import as read_import
lazy from pressmark.catalogue.operations import rebuild as rebuild
lazy from pressmark.catalogue.operations import undo_import as undo_import
lazy from pressmark.catalogue.operations import upgrade as upgrade
lazy from pressmark.catalogue.visibility_preview import VisibilityPreview as VisibilityPreview
lazy from pressmark.catalogue.visibility_preview import VisiblePart as VisiblePart
lazy from pressmark.catalogue.visibility_preview import preview_with_visibility as preview_with_visibility
lazy from pressmark.catalogue.work_overrides import RecordLike as RecordLike
lazy from pressmark.catalogue.work_overrides import join_works as join_works
lazy from pressmark.catalogue.work_overrides import reset_works as reset_works
lazy from pressmark.catalogue.work_overrides import split_work as split_work
lazy from pressmark.store.manifest import SourceSettings as SourceSettings
lazy from pressmark.util.location import Capability as Capability
lazy from pressmark.util.location import get_capabilities as get_capabilities
