"""Files, processes and progress, with no knowledge of catalogues."""

lazy from pressmark.util.cancellation import monitor_searches as monitor_searches
lazy from pressmark.util.error_log import is_logged as is_logged
lazy from pressmark.util.error_log import log_error as log_error
lazy from pressmark.util.error_log import log_previous_crash as log_previous_crash
lazy from pressmark.util.error_log import record_crashes as record_crashes
lazy from pressmark.util.kernel_store import is_warmed_up as is_warmed_up
lazy from pressmark.util.location import CLUSTER_LIMITS as CLUSTER_LIMITS
lazy from pressmark.util.location import Location as Location
lazy from pressmark.util.location import get_data_directory as get_data_directory
lazy from pressmark.util.location import resolve_location as resolve_location
lazy from pressmark.util.model_registry import CROSS_ENCODER as CROSS_ENCODER
lazy from pressmark.util.model_registry import ENCODER as ENCODER
lazy from pressmark.util.model_registry import HOW_TO_ADD_MEANING as HOW_TO_ADD_MEANING
lazy from pressmark.util.model_registry import LANGUAGE_MODEL as LANGUAGE_MODEL
lazy from pressmark.util.model_registry import MULTILINGUAL_ENCODER as MULTILINGUAL_ENCODER
lazy from pressmark.util.model_registry import SPARSE_ENCODER as SPARSE_ENCODER
lazy from pressmark.util.model_registry import TOKEN_ENCODER as TOKEN_ENCODER
lazy from pressmark.util.model_registry import has_model as has_model
lazy from pressmark.util.process_tuning import tune_batch_process as tune_batch_process
lazy from pressmark.util.process_tuning import tune_process as tune_process
