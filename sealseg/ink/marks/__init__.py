"""From a page to its marks, in four stages: spotting, tracing, judging, and the user's lessons."""

from sealseg.ink.marks.lessons import Lesson, learn
from sealseg.ink.marks.survey import Survey

__all__ = ["Lesson", "Survey", "learn"]
