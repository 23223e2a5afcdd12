"""A file for each batch command: its work on one page, and its function from paths to reports."""
