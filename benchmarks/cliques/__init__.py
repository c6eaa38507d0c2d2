"""The study of "Cliques to Colors": what clique statistics predict about each solver."""
