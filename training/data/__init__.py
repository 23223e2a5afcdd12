"""The pages that the networks learn from: real ones, drawn ones, and marks laid on both."""
