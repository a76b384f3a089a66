"""Finding, outlining and following objects."""
