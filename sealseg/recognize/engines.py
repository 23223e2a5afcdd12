"""The libraries that recognize text, behind one interface. Pictures are ink from 0 to 1, on 0."""

import shutil
import subprocess
from collections.abc import Iterator
from importlib.util import find_spec
from os import environ
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from sealseg.errors import InputError
from sealseg.types import Box, Floats

HEIGHT = 48  # of a line, as PP-OCR's recognizers take it
DETECTION_SIDE = 256  # lines are looked for at the area of a square of this side: enough for a dozen of them
# Tesseract's codes for the languages whose letters RapidOCR's own model has.
RAPID_LANGUAGES = frozenset(
    {"chi_sim", "chi_tra", "jpn", "eng", "deu", "fra", "spa", "ita", "por", "nld", "dan", "nor", "swe", "fin"}
)


class Token(NamedTuple):
    """A character or a word, as finely as the engine scores them, with any space that follows."""

    text: str
    score: float
    x: float  # of its middle, in pixels
    width: float = 0  # if it is a word


Line = list[Token]


class Engine(Protocol):
    def read_line(self, strip: Floats) -> Line:
        """Return the text of a picture of one level line, HEIGHT pixels high."""

    def find_lines(self, picture: Floats) -> list[Floats]:
        """Return the corners of each roughly level line in a picture, from the top down."""


class RapidOcr:
    """PP-OCR's networks. Each file is named to RapidOCR, which would otherwise download what it misses."""

    def __init__(self, recognizer: Path | None = None, characters: Path | None = None) -> None:
        if not find_spec("rapidocr"):
            raise InputError("reading seals needs RapidOCR. Install it with: pip install rapidocr")
        import rapidocr

        if recognizer:
            _check_recognizer(recognizer, characters)
        models = Path(rapidocr.__file__).with_name("models")
        self._ocr: Any = rapidocr.RapidOCR(
            params={
                "Global.log_level": "critical",
                "Global.use_cls": False,
                "Global.use_preprocess_img": False,
                "Global.use_vertical_padding": False,
                "EngineConfig.onnxruntime.intra_op_num_threads": 1,  # cores are used page by page
                "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
                "Det.model_path": str(max(models.glob("*det*.onnx"))),
                "Det.limit_type": "max",
                "Rec.model_path": str(recognizer or max(models.glob("*rec*.onnx"))),
                "Rec.rec_keys_path": characters and str(characters),
                "Rec.rec_img_shape": [3, HEIGHT, HEIGHT],  # short lines are not padded
            }
        )

    def read_line(self, strip: Floats) -> Line:
        result = self._ocr(_on_paper(strip), use_det=False, use_rec=True, return_word_box=True)
        if not getattr(result, "txts", None) or not result.txts[0].strip():
            return []
        text, words = result.txts[0], result.word_results[0]
        columns = (column for word in words.word_cols for column in word)
        step = max(strip.shape[1], HEIGHT) / words.line_txt_len
        return [
            Token(letter + " " * text[index + 1 : index + 2].isspace(), score, (next(columns) + 0.5) * step)
            for index, (letter, score) in enumerate(zip(text, words.confs, strict=False))
            if not letter.isspace()
        ]

    def find_lines(self, picture: Floats) -> list[Floats]:
        zoom = min(DETECTION_SIDE / picture.size**0.5, 1)
        small = np.asarray(
            cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), np.float32
        )
        boxes = getattr(self._ocr(_on_paper(np.pad(small, 16)), use_det=True, use_rec=False), "boxes", None)
        return [(box - 16) / zoom for box in ([] if boxes is None else boxes)]


class Tesseract:
    """The `tesseract` program, for the scripts that RapidOCR lacks."""

    BORDER = 12  # it misreads letters that touch the picture's edge

    def __init__(self, lang: str) -> None:
        if not shutil.which("tesseract"):
            raise InputError(
                f"the language {lang!r} needs Tesseract. Install it and that language, "
                f"as with: apt install tesseract-ocr-{lang.split('+')[0].replace('_', '-')}"
            )
        installed = set(self._run("--list-langs").splitlines()[1:]) - {"osd"}
        if unknown := [code for code in lang.split("+") if code not in installed]:
            raise InputError(
                f"there is no language {unknown[0]!r} here. Install Tesseract's data for it, "
                f"or choose from {', '.join(sorted(installed | RAPID_LANGUAGES))}."
            )
        self._lang = lang

    def read_line(self, strip: Floats) -> Line:
        # It scores a whole word by its worst letter. The root puts that on the scale of RapidOCR's scores.
        return [
            Token(f"{text} ", (percent / 100) ** 0.5, (box.x0 + box.x1) / 2, box.width)
            for box, percent, text in self._parts(strip, layout="7", level="5")
            if text.strip()
        ]

    def find_lines(self, picture: Floats) -> list[Floats]:
        boxes = (box.grown(box.height // 5) for box, _, _ in self._parts(picture, layout="6", level="4"))
        return [np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], np.float32) for x0, y0, x1, y1 in boxes]

    def _parts(self, picture: Floats, layout: str, level: str) -> Iterator[tuple[Box, float, str]]:
        """Yield the box, confidence and text of each line (level 4) or word (5). Layout 7 is one line."""
        file = cv2.imencode(".bmp", _on_paper(np.pad(picture, self.BORDER)))[1].tobytes()
        options = ("-l", self._lang, "--psm", layout, "--dpi", "300", "-c", "tessedit_create_tsv=1")
        for row in self._run("-", "-", *options, given=file).splitlines():
            if row.startswith(f"{level}\t"):
                *numbers, percent, text = row.split("\t")
                x, y, width, height = map(int, numbers[-4:])
                yield (
                    Box(0, 0, width, height).moved(x - self.BORDER, y - self.BORDER),
                    max(float(percent), 0),
                    text,
                )

    @staticmethod
    def _run(*arguments: str, given: bytes = b"") -> str:
        one_thread = {**environ, "OMP_THREAD_LIMIT": "1"}
        done = subprocess.run(["tesseract", *arguments], input=given, capture_output=True, env=one_thread)
        if done.returncode:
            cause = " ".join(done.stderr.decode(errors="replace").split())
            raise InputError(f"Tesseract failed ({cause}). Install it and its languages again.")
        return done.stdout.decode()


def _check_recognizer(model: Path, characters: Path | None) -> None:
    import onnxruntime

    try:
        session = onnxruntime.InferenceSession(model)
        (scores,) = session.run(
            None, {session.get_inputs()[0].name: np.zeros((1, 3, HEIGHT, 64), np.float32)}
        )
        _, _, classes = scores.shape
    except Exception as error:  # ONNX Runtime's errors have no common base
        raise InputError(f"{model}: this is no PP-OCR recognition model. Use one in ONNX format.") from error
    held = session.get_modelmeta().custom_metadata_map.get("character", "").splitlines()
    listed = held or (characters.read_bytes().splitlines() if characters else [])
    if len(listed) + 2 != classes:  # the space and CTC's blank are never listed
        raise InputError(
            f"{model}: this model knows {classes - 2} characters, and {len(listed)} are listed. "
            "Put its own list beside it, as a .txt file with one character a line."
        )


def to_height(picture: Floats, stretch: float = 1) -> Floats:
    """Return a picture of a line scaled to HEIGHT, and `stretch` times as wide as that would make it."""
    width = max(round(picture.shape[1] * stretch * HEIGHT / picture.shape[0]), 1)
    method = cv2.INTER_AREA if picture.shape[0] > HEIGHT else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(picture, (width, HEIGHT), interpolation=method), np.float32)


def _on_paper(ink: Floats) -> NDArray[np.uint8]:
    return np.dstack([(255 - 255 * ink.clip(0, 1)).astype(np.uint8)] * 3)


def cut_line(picture: Floats, corners: Floats) -> Floats:
    """Return the strip in a tilted box, whose corners go clockwise from the top left."""
    width, height = (max(round(float(np.hypot(*(corners[end] - corners[0])))), 1) for end in (1, 3))
    level = np.array([[0, 0], [width, 0], [0, height]], np.float32)
    pose = cv2.getAffineTransform(corners[[0, 1, 3]].astype(np.float32), level)
    return to_height(np.asarray(cv2.warpAffine(picture, pose, (width, height)), np.float32))
