"""For each network: its training examples, its losses, and how it is validated."""
