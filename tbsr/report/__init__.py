"""Pages that open from the file system: reports, comparisons and explanations."""
