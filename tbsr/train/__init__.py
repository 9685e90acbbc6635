"""Training: Viterbi, speaker-adaptive, and MCE of the GMM-HMM and of the metric."""
