"""The nearest-neighbour classifier with class-dependent metrics, for tables of features."""
