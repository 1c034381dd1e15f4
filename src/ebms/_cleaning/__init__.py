"""From a source to `Clean` data: gaps, constants, copies, dependence and weights."""
