"""What on a page needs a person, and how badly."""

from typing import Any

from sealseg.types import MIN_SURE_SCORES

MIN_SURE_READING = 0.9  # a line that scores less has a wrong or a missing letter too often

# The gravest first, each with its words in the web page.
CONCERNS = {
    "error": "Error",
    "unmet": "Requirement not met",
    "partial": "Not fully removed",
    "uncovered": "Near miss",
    "different": "Matches no specimen",
    "unsure": "Unsure match",
    "unread": "Unreadable",
    "misread": "Unsure reading",
    "warning": "Warning",
    "doubtful": "Doubtful mark",
    "untouched": "Nothing removed",
}


def concern_of(mark: dict[str, Any]) -> str | None:
    """Return why one of the marks that a command is about needs a person, if it does."""
    if mark.get("redacted") is False:
        return "uncovered"
    if stays(mark):
        return "doubtful" if mark.get("kept") else "partial"
    if "match" in mark and mark["match"]["verdict"] != "same":
        return str(mark["match"]["verdict"])
    if mark.get("text") == []:
        return "unread"
    if any(line["score"] < MIN_SURE_READING for line in mark.get("text", ())):
        return "misread"
    return "doubtful" if mark["score"] < MIN_SURE_SCORES[mark["kind"]] else None


def stays(mark: dict[str, Any]) -> bool:
    return bool(mark.get("removed", "full") != "full")
