"""From a page to its marks."""

from sealseg.ink.marks.lessons import Lesson, learn
from sealseg.ink.marks.survey import Survey

__all__ = ["Lesson", "Survey", "learn"]
