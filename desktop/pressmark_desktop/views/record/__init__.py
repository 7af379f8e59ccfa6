"""The selected record: its fields and its MARC."""
