"""Training the learnt projection and its heads."""
