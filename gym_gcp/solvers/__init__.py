"""Coloring methods that do not learn, and the bounds and reductions that they share."""
