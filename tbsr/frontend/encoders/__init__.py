"""Frames from a pretrained speech encoder, in place of MFCC."""
