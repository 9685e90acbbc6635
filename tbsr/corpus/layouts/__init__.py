"""The kinds of data folder: Kaldi's, Common Voice's, and plain ones."""
