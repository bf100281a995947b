"""Examples for the network of thin structures: real crops, and drawn ones with exact labels."""
