"""From a page to its marks: the locator proposes boxes, SVMs score them, and the segmenter follows their ink.

Start at `detector.py`. `teaching.py` and `recall.py` add what a user's labels say.
"""
