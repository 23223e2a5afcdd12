"""Fit the SVM that says whether one die made two impressions: python -m training.matching."""
