"""Timings beside other search engines. Run each as `python -m benchmarks.NAME --help`."""
