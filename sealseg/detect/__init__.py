"""From a page to its marks, in five stages: spotting, tracing, judging, lessons and assembling."""

from sealseg.detect.lessons import Lesson, learn
from sealseg.detect.survey import Survey

__all__ = ["Lesson", "Survey", "learn"]
