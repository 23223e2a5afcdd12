"""Draws labeled pages from nothing: forms, seals and handwriting, through a simulated scanner."""
