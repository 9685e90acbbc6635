"""Word lattices, and what is read from them."""
