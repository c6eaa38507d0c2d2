"""Choosing a model by graphs that it does not train on."""
