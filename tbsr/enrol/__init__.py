"""Adding a user's transcribed recordings to a trained model."""
