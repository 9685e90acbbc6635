"""A trained model: the table of its parts, its manifest, and its assembly into a decoder."""
