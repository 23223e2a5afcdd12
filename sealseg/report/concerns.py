"""What on a page needs a person, and how badly."""

from sealseg.report.lines import Fields, PageReport

DOUBTFUL = 0.8  # a mark that scores less is wrong often enough to be worth a look

# The gravest first, each with its words in the web page.
CONCERNS = {
    "error": "Error",
    "unmet": "Requirement not met",
    "partial": "Not fully removed",
    "different": "Matches no specimen",
    "unsure": "Unsure match",
    "unread": "Unreadable",
    "warning": "Warning",
    "doubtful": "Doubtful mark",
}


def concerns_of(report: PageReport) -> list[str]:
    """Return a page's concerns, the gravest first. `warning` stands for those that no other one explains."""
    marks = [(report.marks or [])[place] for place in report.subjects]
    found = {*map(concern_of, marks), *report.counts}
    explained = [*(not met for met in report.required.values()), *map(_stays, marks)]
    if len(report.warnings) > sum(explained):
        found.add("warning")
    return [concern for concern in CONCERNS if concern in found]


def concern_of(mark: Fields) -> str | None:
    """Return why one of a page's subjects needs a person, if it does."""
    if _stays(mark):
        return "doubtful" if mark.get("kept") else "partial"
    if "match" in mark and mark["match"]["verdict"] != "same":
        return str(mark["match"]["verdict"])
    if mark.get("text") == []:
        return "unread"
    return "doubtful" if mark["score"] < DOUBTFUL else None


def _stays(mark: Fields) -> bool:
    return bool(mark.get("removed", "full") != "full")
