"""Experiments: the ten stages, their files and their fingerprints."""
