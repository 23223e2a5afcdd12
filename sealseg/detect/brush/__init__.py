"""What labeled pixels do to a page's marks.

A `lesson` holds one page's labeled points and the SVMs that they trained. Both change a `canvas`: the points
by `spreading` over like ink beside them, and the SVMs wherever ink is like what was corrected. Then `joining`
gives the changed pixels to marks.
"""
