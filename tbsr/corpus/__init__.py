"""Recordings and their transcripts: Kaldi data folders, audio files and the known corpora."""
