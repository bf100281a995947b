"""Defaults that the command's help shows, and so needs before any heavy import."""

MIN_SIZE = 5.0  # pixels: above what a ragged edge or a pinhole measures
TEST_SHARE = 0.1
