"""What any layer may use: arrays and kernels, the executor and the cluster, files and caches."""
