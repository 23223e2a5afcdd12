"""Everything needed to rebuild the built-in model and the samples: see docs/finding.md."""
