"""Ink on paper: colors, marks and unmixing. Arrays in and out, no files."""
