"""Class-dependent distances, and their training by minimum classification error."""
