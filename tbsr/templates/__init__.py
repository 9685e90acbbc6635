"""The training speech, kept as phone templates."""
