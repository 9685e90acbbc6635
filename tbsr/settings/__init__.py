"""The settings, and their forms in files and on the command line."""
