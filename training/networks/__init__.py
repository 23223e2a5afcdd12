"""The layers of the three networks, in PyTorch."""
