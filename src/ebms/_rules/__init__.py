"""From the views of a stack to the probability of each count."""
