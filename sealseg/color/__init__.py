"""The color cascade: SVMs that judge each pixel by its color alone."""
