"""PDF files: their pages as pixels, what draws on a page, and changes to that."""
