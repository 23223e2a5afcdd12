"""The labeler's web application. Pages are known by their number in the list, never by a path."""

import io
import json
import re
import secrets
import threading
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request
from PIL import Image

from sealseg.documents.reading import read_page
from sealseg.errors import SealsegError
from sealseg.io.images import write_picture
from sealseg.io.labels.points import by_class
from sealseg.io.models import HOLDS_PICTURES
from sealseg.labeler.history import History
from sealseg.labeler.labelfile import LabelFile
from sealseg.labeler.plot import plot
from sealseg.labeler.strokes import Stroke
from sealseg.labeler.tiles import Tile, cleaned_tiles, mark_tiles, overlay_tiles
from sealseg.labeler.workspace import Workspace

Json = dict[str, Any]

HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
}
# Python asks the Windows registry for types, and a browser runs no module that comes as text/plain.
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
THUMBNAIL = (176, 176)
MAX_MARKS = 200  # outlined on the page


def create_app(workspace: Workspace, port: int, token: str) -> Flask:
    """Return the application, which answers only at http://127.0.0.1:PORT/TOKEN/."""
    app = Flask(__name__, static_url_path=f"/{token}")
    app.config["MAX_CONTENT_LENGTH"] = 1_000_000
    lock = threading.Lock()
    page = f"/{token}/pages/<int(max={len(workspace.files) - 1}):index>"

    @app.before_request
    def admit() -> None:
        # Host stops a name that was pointed at this machine; Origin stops another site's script.
        hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        host = request.headers.get("Host")
        given = request.path.split("/")[1]
        if (
            host not in hosts
            or request.headers.get("Origin", f"http://{host}") != f"http://{host}"
            or not secrets.compare_digest(given.encode(), token.encode())
        ):
            abort(403, "Open the address that `sealseg label` printed.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(HEADERS)
        if request.endpoint in ("home", "static") and response.status_code < 400:
            response.mimetype = TYPES[Path(request.path).suffix or ".html"]
        return response

    @app.errorhandler(SealsegError)
    def explain(error: SealsegError) -> tuple[Json, int]:
        return {"error": str(error)}, 422

    @app.get(f"/{token}/")
    def home() -> Response:
        return app.send_static_file("index.html")

    @app.get(f"/{token}/pages")
    def pages() -> list[Json]:
        return [
            {
                "name": file.name,
                "title": file.title,
                "number": file.number,
                "count": file.count,
                "labeled": bool(file.source()),
            }
            for file in workspace.files
        ]

    @app.get(f"/{token}/revision")
    def revision() -> Json:
        return {"revision": workspace.revision}

    @app.get(f"{page}/thumbnail")
    def thumbnail(index: int) -> Response:
        file, data = workspace.files[index], io.BytesIO()
        picture = Image.fromarray(read_page(file.image, file.number).rgb)
        picture.thumbnail(THUMBNAIL)
        picture.save(data, "PNG")
        return Response(data.getvalue(), mimetype="image/png")

    @app.get(f"{page}/pixels")
    def pixels(index: int) -> Response:
        with lock:
            rgb = workspace.cache(workspace.files[index]).rgb
        data = io.BytesIO()
        write_picture(data, rgb, "BMP")  # on loopback, compressing takes longer than sending
        return Response(data.getvalue(), mimetype="image/bmp")

    @app.get(f"{page}/labels")
    def labels(index: int) -> Json:
        with lock:
            return _labels(workspace.open(index))

    @app.post(f"{page}/<any(stroke, undo, redo, save):action>")
    def edit(index: int, action: str) -> Json:
        with lock:
            file = workspace.open(index)
            before, history = file.points, _history(file)
            if action == "stroke":
                file.change(Stroke.from_json(request.json).applied(before, workspace.cache(file)))
                if file.points != before:
                    history.record(before, file.points)
            elif action != "save":
                file.change(history.undone(before) if action == "undo" else history.redone(before))
            elif file.save_error and not file.locked:
                file.save()
            workspace.changed(file)
            return _labels(file) | {"changed": file.points != before}

    @app.get(f"{page}/<any(original, overlay, cleaned, marks, colors):view>")
    def preview(index: int, view: str) -> Response:
        with lock:
            file = workspace.open(index)
            facts, tiles = (
                _facts(workspace, file, request.args.getlist("axis")),
                _tiles(workspace, file, view),
            )
        # One line of JSON, then each tile's raw RGBA: nothing to encode or decode.
        head = json.dumps(facts | {"tiles": [box for box, _ in tiles]}).encode()
        body = b"".join([head, b"\n", *(rgba.tobytes() for _, rgba in tiles)])
        return Response(body, mimetype="application/octet-stream")

    @app.post(f"/{token}/model")
    def save() -> Json:
        with lock:
            workspace.save()
        return {"saved": workspace.output, "note": HOLDS_PICTURES}

    return app


def _history(file: LabelFile) -> History:
    return file.histories[request.headers.get("X-Tab", "")]


def _labels(file: LabelFile) -> Json:
    return {
        "points": by_class(file.points),
        "canUndo": bool(_history(file).past),
        "canRedo": bool(_history(file).future),
        "file": file.path.name,
        "labeled": bool(file.source()),
        "saved": file.source() == file.path and not file.locked,
        "knowsHandwriting": file.knows_handwriting,
        "note": file.note,
        "saveError": file.save_error,
    }


def _facts(workspace: Workspace, file: LabelFile, axes: list[str]) -> Json:
    trained = workspace.trained()
    of_a_point = re.compile(rf"{re.escape(file.title)}: the point (\[\d+, \d+\])")
    return {
        "revision": workspace.revision,
        "labels": _labels(file),
        "marks": [
            {"kind": mark.kind, "box": list(map(int, mark.box)), "score": float(mark.score)}
            for mark in workspace.found(file).marks[:MAX_MARKS]
        ],
        "machines": [
            {
                "name": one.name,
                "margin": one.margin,
                "vectors": len(one.machine.vectors),
                "errors": one.errors,
            }
            for one in trained.summaries
        ],
        "lack": trained.lack,
        "doubts": trained.doubts,
        "doubted": [json.loads(match[1]) for match in map(of_a_point.match, trained.doubts) if match],
        "kept": trained.kept and {"marks": len(trained.kept.exemplars), "colors": len(trained.kept.samples)},
        "losesColors": workspace.inherited.loses_colors,
        "command": workspace.command(),
        "plot": plot(trained.model, axes),
    }


def _tiles(workspace: Workspace, file: LabelFile, view: str) -> list[Tile]:
    cache, found = workspace.cache(file), workspace.found(file)
    match view:
        case "overlay":
            return list(overlay_tiles(cache.rgb, found.mask))
        case "colors":
            mask = workspace.trained().model.classify_colors(cache.rgb, cache.paper)
            return list(overlay_tiles(cache.rgb, mask))
        case "cleaned":
            return list(cleaned_tiles(cache.rgb, found))
        case "marks":
            return list(mark_tiles(cache.rgb, found))
    return []
