"""One module a stage: `run` writes its output, and the other functions read that for later ones."""
