"""Results for people and programs: JSON, a spreadsheet, COCO, a web page, overlays and plots."""
