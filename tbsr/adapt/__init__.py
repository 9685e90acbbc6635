"""Speaker adaptation: an affine transform that takes each speaker's frames to a common space."""
