"""Training pairs made by applying an operation to a scene built from materials."""
