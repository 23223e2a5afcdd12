"""From a page to its marks: a network proposes boxes, SVMs classify them, and the segmenter finds their ink.

Start at `detector.py`. `exemplars.py` and `templates.py` add what a user's labels say.
"""
