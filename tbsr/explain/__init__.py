"""Why the recogniser found the words that it did, in terms of training recordings."""
