"""Changed pages put back into their TIFF or PDF. `io.documents` is the way in."""
