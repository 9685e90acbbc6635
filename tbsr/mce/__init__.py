"""MCE training of the recogniser's metric, through DTW."""
