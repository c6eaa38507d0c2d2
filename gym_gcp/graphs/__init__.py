"""Graphs: the type, conversion, files, generators and data sets."""
