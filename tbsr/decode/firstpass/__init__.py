"""The first pass: a Viterbi beam search on a scorer's costs, which guides the templates."""
