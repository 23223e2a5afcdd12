"""Results for people and programs: JSON, a spreadsheet, COCO, a web page, overlays and plots."""

DRAWING_NOTE = "A plot by sealseg, not a scan"  # in its metadata, so that a run over its folder leaves it out
