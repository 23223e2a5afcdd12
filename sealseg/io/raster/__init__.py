"""BMP, PNG, JPEG and TIFF: their pixels, their metadata, and changed copies in the same form."""
