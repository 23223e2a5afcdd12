import json
from dataclasses import replace

from sealseg.report.page import to_json
from sealseg.types import Match, TextLine


def test_a_result_turns_into_what_the_command_prints(sealseg, draw, finder):
    fields = to_json(finder(draw("a.png")))
    (line,) = sealseg("classify", "a.png", "--json").lines
    assert line == {"file": "a.png", "page": 1, "model": "builtin", **fields}


def test_text_and_match_are_plain_values(draw, finder):
    found = finder(draw())
    seal = replace(found.marks[0], text=(TextLine("公司", 0.97123),), match=Match("a", 0.5, "unsure"))
    (mark,) = json.loads(json.dumps(to_json(replace(found, marks=[seal]))))["marks"]
    assert mark["text"] == [{"line": "公司", "score": 0.971}]
    assert mark["match"] == {"specimen": "a", "score": 0.5, "verdict": "unsure"}
