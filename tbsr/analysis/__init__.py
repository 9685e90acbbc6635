"""Studies of how MCE/GPD learns, after Afify, Li and Jiang (2007)."""
