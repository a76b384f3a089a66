"""Import and export of pairs in other tools' layouts."""
