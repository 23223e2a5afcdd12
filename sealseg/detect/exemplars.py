"""What a model keeps of each mark that its user labeled: a small picture, and what was said of it.

Pictures, unlike features, stay of use when the networks change.
"""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from sealseg.detect.classifier import QUESTIONS, Answers
from sealseg.detect.network import Network
from sealseg.detect.proposals import Proposal, best_match, decode, run
from sealseg.types import Box, Color, Ink, Rgb

CONTEXT = 48  # coarse pixels around a mark that are kept with it
QUALITY = 85
LABELED_SCORE = 0.99  # the score of a mark that the user vouched for


@dataclass(frozen=True, eq=False)
class Exemplar:
    answers: Answers
    image: bytes = field(repr=False)  # a picture file of the mark and its surroundings
    box: Box  # of the mark, in that picture
    place: tuple[float, ...]  # that box, in shares of the upright page's width and height
    color: Color  # of its ink
    # Whether it overrules the SVMs wherever it is seen again. What was merely left unlabeled does not.
    pinned: bool = True
    sought: bool = False  # whether to search whole pages for it, as the built-in detector got it wrong
    page: int = 0  # a checksum of the page that it is from, so that labeling that page again replaces it
    exact: bool = False  # whether the box has the mark's very edges, and is no rough outline
    proposal: Proposal | None = field(default=None, repr=False)  # if it is at hand, from the page itself

    @classmethod
    def cut(cls, coarse: Rgb, box: Box, answers: Answers, color: Color) -> Exemplar:
        """Return the exemplar of a box on an upright coarse page."""
        window = box.grown(CONTEXT) & Box.whole(coarse)
        _, jpeg = cv2.imencode(".jpg", coarse[window.slices][..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, QUALITY))
        place = tuple(np.divide(box, 2 * coarse.shape[1::-1]).round(6).tolist())
        return cls(answers, jpeg.tobytes(), box.inside(window), place, color)

    @property
    def ink(self) -> Ink:
        return QUESTIONS[next(iter(self.answers))]

    @cached_property
    def picture(self) -> Rgb:
        bgr = np.asarray(cv2.imdecode(np.frombuffer(self.image, np.uint8), cv2.IMREAD_COLOR))
        return bgr[..., ::-1].copy()

    def box_on(self, page: Box) -> Box:
        """Return where the mark would lie on a page like its own."""
        return Box(*np.multiply(self.place, 2 * page[2:]).round().astype(int).tolist())

    def proposed_by(self, network: Network) -> Proposal | None:
        """Return a network's proposal for this mark, if it makes one."""
        if self.proposal or self.box == Box.whole(self.picture):  # a thumbnail is too little to go by
            return self.proposal
        x0, y0, x1, y1 = self.place
        page = round(self.box.width / (x1 - x0)), round(self.box.height / (y1 - y0))
        corner = round(x0 * page[0]) - self.box.x0, round(y0 * page[1]) - self.box.y0
        maps = run(network, self.picture, corner, page)
        return best_match(list(decode(maps, Box.whole(self.picture))), self.ink, self.box)
