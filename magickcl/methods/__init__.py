"""How operations are computed on each schedule. Nothing here imports an operation."""
