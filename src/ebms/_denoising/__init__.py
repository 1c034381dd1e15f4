"""Denoising: windows, the laws of noise in each, shrinkage, and an average."""
