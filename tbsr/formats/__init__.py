"""Transcripts as the files that other programs read."""
