"""Pages, documents, labels, samples and models, to and from files."""
