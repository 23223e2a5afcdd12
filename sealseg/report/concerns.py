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
    "doubtful": "Doubtful mark",
    "warning": "Warning",
}


def concerns_of(report: PageReport) -> list[str]:
    """Return a page's concerns, the gravest first. `warning` stands for those that nothing else explains."""
    found = {*map(concern_of, report.marks or ()), *report.counts}
    return [concern for concern in CONCERNS if concern in found] or ["warning"] * bool(report.warnings)


def concern_of(mark: Fields) -> str | None:
    """Return why a mark needs a person, if it does. One that nobody asked to remove never does."""
    if kept := mark.get("kept"):
        return "doubtful" if kept == "doubtful" else None
    if mark.get("removed", "full") != "full":
        return "partial"
    if "match" in mark and mark["match"]["verdict"] != "same":
        return str(mark["match"]["verdict"])
    if mark.get("text") == []:
        return "unread"
    return "doubtful" if mark["score"] < DOUBTFUL and mark["kind"] != "handwriting" else None
