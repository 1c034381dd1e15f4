"""Summaries and plots. These modules read results and change nothing."""
