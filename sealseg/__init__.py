"""Tell seals, signatures and background apart on scanned pages."""
