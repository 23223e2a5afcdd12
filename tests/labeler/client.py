"""The labeler's server on a drawn page, without a browser."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

import sealseg
from sealseg.color.cascade import Settings
from sealseg.labeler.overview import Overview
from sealseg.labeler.server import create_app
from sealseg.labeler.workspace import Workspace
from tests.drawn import draw_page

PAGE, MASK = draw_page()
LABELS = Path("page.labels.json")


class Labeler:
    """The server as the browser uses it."""

    def __init__(self, *images, start="builtin", **settings):
        workspace = Workspace(
            images or ["page.png"], sealseg.load_model(start), Settings(**settings), "model.json"
        )
        self.overview = Overview(workspace)
        self.client = create_app(self.overview, 8000, "token").test_client()

    def open(self, path, method="GET", host="127.0.0.1:8000", **more):
        return self.client.open(path, f"http://{host}", method=method, buffered=True, **more)

    def post(self, action, body=None, page=0, tab="first"):
        return self.open(f"/token/pages/{page}/{action}", "POST", json=body, headers={"X-Tab": tab}).json

    def stroke(self, tool, *path, **where):
        return self.post("stroke", {"tool": tool, "path": path, "radius": 8}, **where)

    def save(self):
        assert self.open("/token/model", "POST").json["saved"] == "model.json"
        return sealseg.load_model("model.json")

    def preview(self, view, page=0, query=""):
        head, pixels = self.open(f"/token/pages/{page}/{view}?{query}").data.split(b"\n", 1)
        facts, picture = json.loads(head), Image.fromarray(PAGE).convert("RGBA")
        for x0, y0, x1, y1 in facts["tiles"]:
            tile = Image.frombytes("RGBA", (x1 - x0, y1 - y0), pixels)
            picture.alpha_composite(tile, (x0, y0))
            pixels = pixels[4 * tile.width * tile.height :]
        assert not pixels
        return facts, np.asarray(picture.convert("RGB"))


def saved():
    return json.loads(LABELS.read_text())
