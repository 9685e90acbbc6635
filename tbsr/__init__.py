"""A template-based speech recogniser."""
