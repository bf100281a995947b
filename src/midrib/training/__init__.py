"""Training a network by a recipe, and exporting it as a model."""
