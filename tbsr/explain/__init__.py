"""Why the recogniser heard what it did, in terms of recordings that a person can listen to."""
