"""Pixel geometry: thinning, medial axes, ridges, tracing, pruning, curves and discs."""
