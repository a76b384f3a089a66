"""Materials and the pairs made from them."""
