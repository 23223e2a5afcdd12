"""From a page to its marks, in five stages: spotting, tracing, judging, lessons and assembling."""

from sealseg.ink.marks.lessons import Lesson, learn
from sealseg.ink.marks.survey import Survey

__all__ = ["Lesson", "Survey", "learn"]
