"""Recordings as samples: what a player would play, at the times that it would show."""
