"""Template matching: the time filter, DTW and the phone graph."""
