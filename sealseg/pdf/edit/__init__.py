"""Changes to a PDF's pages, and the file written with them."""
