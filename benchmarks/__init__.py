"""Suites of graphs, the runner, reports and speed measurements."""
