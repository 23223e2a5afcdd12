"""From a user's labels to a model, and how well a model does on them."""
