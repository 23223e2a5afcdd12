"""Files of pages in any format: read one page at a time, and written back as one TIFF or PDF."""
