"""The search of the phone graph for words."""
