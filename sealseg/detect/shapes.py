"""A seal's shape. The network sees few pixels of a thin frame, so the outline of the ink may overrule it."""

from typing import NamedTuple

import cv2
import numpy as np

from sealseg.imaging.filters import dilate, outline
from sealseg.types import Bits, Shape

# Shares of an outline that are inked. Bare text touches its outline only here and there.
WHOLE_RIM, WORN_RIM, NO_RIM = 0.85, 0.55, 0.44
MIN_RECTANGLE_FILL = 0.88  # an ellipse fills 0.79 of its rectangle
MAX_ELLIPSE_ERROR = 0.035  # of the radius
MIN_OVAL_ASPECT, MIN_LINE_ASPECT = 1.2, 5


class Outline(NamedTuple):
    """Measures of the convex hull of some ink."""

    aspect: float  # of the smallest rectangle around it, at any angle
    fill: float  # the share of that rectangle that it covers
    rim: float  # the share of its edge that is inked
    is_ellipse: bool

    @classmethod
    def of(cls, ink: Bits) -> Outline:
        corners = outline(ink)
        short, long = sorted(side + 1 for side in cv2.minAreaRect(corners)[1])
        edge = cv2.polylines(np.zeros(ink.shape, np.uint8), [corners], isClosed=True, color=1)
        rim = dilate(ink, max(round(short / 100), 1))[edge.view(bool)].mean()
        is_ellipse = len(corners) >= 5 and _ellipse_error(edge) < MAX_ELLIPSE_ERROR
        return cls(long / short, cv2.contourArea(corners) / (short * long), float(rim), is_ellipse)


def shape_of(ink: Bits, proposed: Shape | None) -> Shape:
    """Return the shape of a seal with this ink, given the network's opinion if it has one."""
    aspect, fill, rim, is_ellipse = Outline.of(ink)
    is_rectangle = fill > MIN_RECTANGLE_FILL
    of_rim: Shape = "rectangle" if is_rectangle else "oval" if aspect > MIN_OVAL_ASPECT else "round"
    match proposed:
        case None:
            return "line" if aspect > MIN_LINE_ASPECT else of_rim
        case "line":  # its bold letters may fill a rectangle
            return of_rim if is_ellipse and rim > WHOLE_RIM else proposed
        case "text":  # it is erased with more caution, so it takes more to overrule that
            return of_rim if (is_ellipse or is_rectangle) and rim > WHOLE_RIM else proposed
    if is_ellipse or (is_rectangle and rim > WORN_RIM):
        return of_rim
    return "text" if rim < NO_RIM else proposed  # a slice of a ring has any proportions


def _ellipse_error(edge: np.ndarray) -> float:
    """Return how far a closed line lies from the ellipse that fits it best, on average."""
    points = cv2.findNonZero(edge).reshape(-1, 2)
    center, axes, degrees = cv2.fitEllipseDirect(points)
    upright = ((points - center) @ [1, 1j]) * np.exp(-1j * np.radians(degrees))
    return float(np.abs(2 * np.hypot(upright.real / axes[0], upright.imag / axes[1]) - 1).mean())
