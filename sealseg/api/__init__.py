"""The functions that work on one page in memory. `jobs` has those that work on whole files."""
