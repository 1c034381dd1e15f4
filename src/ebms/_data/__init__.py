"""From what the user passes to a clean matrix and its spectrum."""
