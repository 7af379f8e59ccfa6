"""Administration: unattended updates, access rules, generations, backups, replication and reports."""

lazy from pressmark.admin.connections import forget_connections as forget_connections
lazy from pressmark.admin.connections import list_connections as list_connections
lazy from pressmark.admin.embeddings import encoding_model as encoding_model
lazy from pressmark.admin.scheduled_update import run_scheduled_update as run_scheduled_update
lazy from pressmark.admin.scheduled_update import run_update_if_due as run_update_if_due
lazy from pressmark.admin.schedules import DEFAULT_START_TIME as DEFAULT_START_TIME
lazy from pressmark.admin.schedules import find_schedule as find_schedule
lazy from pressmark.admin.schedules import remove_all_schedules as remove_all_schedules
lazy from pressmark.admin.search_strategy import StrategyReport as StrategyReport
lazy from pressmark.admin.search_strategy import StrategySet as StrategySet
lazy from pressmark.admin.search_strategy import format_strategy_report as format_strategy_report
lazy from pressmark.admin.search_strategy import parse_search_strategy as parse_search_strategy
lazy from pressmark.admin.search_strategy import run_search_strategy as run_search_strategy
