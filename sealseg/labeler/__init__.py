"""The browser page for labeling, and the local server behind it."""
