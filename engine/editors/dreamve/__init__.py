"""The `dreamve` editor: a trained model, with its result carried to full resolution."""
