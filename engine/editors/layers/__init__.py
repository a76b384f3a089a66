"""The `layers` editor: recovers a scene from real media, and applies an operation to it."""
