"""The compiled searches as methods."""

from gym_gcp.solvers import ants, climbing, population, proofs, tabu, weights
from gym_gcp.solvers.descent import SearchMethod

SEARCHES = ("tabucol", "partialcol", "hybrid_ea", "head", "antcol", "hill_climbing", "weighting", "backtracking_dsatur")

tabucol = SearchMethod(tabu.tabucol)
partialcol = SearchMethod(tabu.partialcol)
hybrid_ea = SearchMethod(population.hybrid_ea)
head = SearchMethod(population.head)
antcol = SearchMethod(ants.antcol)
hill_climbing = SearchMethod(climbing.hill_climbing)
weighting = SearchMethod(weights.weighting)
backtracking_dsatur = SearchMethod(proofs.backtracking_dsatur)
