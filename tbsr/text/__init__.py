"""Users' text: reading it, its markup, its orthography, and when two spellings are one word."""
