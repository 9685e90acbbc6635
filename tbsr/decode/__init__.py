"""Recognition: the time filter, DTW, the phone graph and the search."""
