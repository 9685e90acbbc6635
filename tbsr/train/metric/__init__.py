"""MCE training of the class-dependent metric."""
