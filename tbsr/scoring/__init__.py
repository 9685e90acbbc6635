"""Word error rates, their details and their confidence intervals."""
