"""Which objects of a PDF page draw a mark, and the check of the page without them."""
