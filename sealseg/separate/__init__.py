"""A mark's ink taken off the page, or lifted from it."""
