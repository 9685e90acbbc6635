"""The acoustic model: a `Scorer` of tied states, the GMM-HMM, forced alignment and fMLLR."""
