"""The numbers that the color SVMs see."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sealseg.color.samples import Colors, Samples
from sealseg.errors import TrainingError
from sealseg.types import Matrix

WHITE = 240  # what balancing makes of the paper, which leaves room for the pixels that are brighter
RELATIVE = ("lightness", "red-green", "yellow-blue")
# Lightness mostly says how thickly an ink lies, and hue says which ink it is, so lightness counts for little.
AXES = np.array([[1, 1, 1], [1, -1, 0], [1, 1, -2]]).T / [12, np.sqrt(2), np.sqrt(6)] / WHITE


@dataclass(frozen=True)
class Features:
    """Raw channels such as "RG", scaled to 0..1; or, for None, lightness and hue relative to the paper."""

    rgb: str | None = None

    @classmethod
    def named(cls, names: Iterable[str] | None) -> Features:
        """Read "R,G", "rgb" and the like."""
        if names is None:
            return cls()
        channels = "".join(" ".join(names).upper().replace(",", " ").split())
        if not 2 <= len(channels) == len(set(channels) & set("RGB")):
            raise TrainingError(f"{names!r} does not name two or three channels. Write R,G or R,G,B.")
        return cls(channels)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.rgb or RELATIVE)

    def of(self, samples: Samples) -> Matrix:
        if self.rgb:
            return samples.raw(self.rgb).colors / 255
        assert samples.paper is not None
        return self.of_colors(Balance(samples.paper)(samples.raw("RGB").colors))

    def of_colors(self, colors: Colors) -> Matrix:
        """Return the features of n x 3 colors, which for relative features are balanced already."""
        if self.rgb:
            return colors[:, ["RGB".index(name) for name in self.rgb]] / 255
        return np.asarray(colors.astype(np.float64) @ AXES)


class Balance:
    """Scales each channel so that the paper becomes WHITE.

    Bytes go in and bytes come out, so that one color table serves pages of every tint.
    """

    def __init__(self, paper: Colors) -> None:
        gain = WHITE * 256 // np.maximum(paper, 1).astype(np.int32)  # in 256ths
        self._gain = gain.astype(np.uint16)
        self._ceiling = np.minimum(0xFFFF // gain, 255).astype(np.uint8)  # keeps the product within 16 bits

    def __call__(self, colors: Colors, out: Colors | None = None) -> Colors:
        out = np.minimum(colors, self._ceiling, out=out)
        scaled = out * self._gain
        scaled >>= 8
        np.copyto(out, scaled, casting="unsafe")
        return out
