"""The bootstrap HMM, which cuts the training speech into phones and names the classes."""
