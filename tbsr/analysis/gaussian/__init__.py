"""MCE/GPD on two Gaussian classes, where the whole course of learning can be calculated.

Equation numbers are those of Afify, Li and Jiang (2007); docs/studies.md has the symbols.
Nothing here imports numba, which takes longer to load than the paper's experiment takes to run.
"""
