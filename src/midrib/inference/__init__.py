"""Running a model on a picture, and decoding its maps."""
