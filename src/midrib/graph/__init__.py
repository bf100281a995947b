"""A skeleton as nodes, branches and objects with lasting numbers: following it, and editing it."""
