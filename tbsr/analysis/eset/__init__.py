"""MCE/GPD on whole-word HMMs: the E-set experiment of Afify, Li and Jiang (2007)."""
