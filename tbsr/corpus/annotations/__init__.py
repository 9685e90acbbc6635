"""Praat's TextGrids and ELAN's files."""
