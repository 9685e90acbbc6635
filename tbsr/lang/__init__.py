"""The lexicon and the language model."""
