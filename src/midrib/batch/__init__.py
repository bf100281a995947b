"""Running many pictures into a folder of results."""
