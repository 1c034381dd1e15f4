"""The default rule: features of each count, and a small network that scores them."""
