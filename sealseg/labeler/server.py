"""The labeler's web application. Pages are known by their number in the list, never by a path."""

import io
import json
import secrets
import threading
from pathlib import Path

from flask import Flask, Response, abort, request

from sealseg.errors import SealsegError
from sealseg.io.images import write_picture
from sealseg.io.models import HOLDS_PICTURES
from sealseg.labeler.boxes import BoxEdit
from sealseg.labeler.changes import Action, what_changed
from sealseg.labeler.history import History
from sealseg.labeler.labelfile import LabelFile
from sealseg.labeler.overview import Overview
from sealseg.labeler.preview import Json, labels_json, model_json, view_of
from sealseg.labeler.strokes import Stroke
from sealseg.types import Segmentation

HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
}
# Python asks the Windows registry for types, and a browser runs no module that comes as text/plain.
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def create_app(overview: Overview, port: int, token: str) -> Flask:
    """Return the application, which answers only at http://127.0.0.1:PORT/TOKEN/."""
    app = Flask(__name__, static_url_path=f"/{token}")
    app.config["MAX_CONTENT_LENGTH"] = 1_000_000
    workspace, lock = overview.workspace, threading.Lock()
    shown: dict[LabelFile, Segmentation] = {}  # the last preview, which the next one is compared with
    pending: dict[LabelFile, tuple[Action, bool]] = {}  # the last action since, and whether any labeled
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
                "version": str(file.version()),
                "summary": overview.summaries.get(file),
            }
            for file in workspace.files
        ]

    @app.get(f"/{token}/revision")
    def revision() -> Json:
        version = workspace.files[request.args.get("page", 0, int) % len(workspace.files)].version()
        return {"revision": workspace.revision, "overview": overview.revision, "version": str(version)}

    @app.get(f"{page}/thumbnail")
    def thumbnail(index: int) -> Response:
        return Response(overview.thumbnail(workspace.files[index]), mimetype="image/png")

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
            file = workspace.open(workspace.files[index])
            return labels_json(file, _history(file))

    @app.post(f"{page}/<any(stroke, box, undo, redo, save):name>")
    def edit(index: int, name: str) -> Json:
        overview.notice_action()
        with lock:
            file = workspace.open(workspace.files[index])
            before, history, cache, action = (
                file.entries,
                _history(file),
                workspace.cache(file),
                _action(name, file),
            )
            if isinstance(action, Stroke):
                seen = (
                    shown[file] if file in shown and shown[file].mask.shape == cache.rgb.shape[:2] else None
                )
                file.change(action.applied(before, cache, (seen or workspace.found(file)).mask))
            elif action:
                file.change(action.applied(before, cache))
            elif name != "save":
                file.change(history.undone(before) if name == "undo" else history.redone(before))
            elif file.save_error and not file.locked:
                file.save()
            if file.entries != before:
                workspace.changed(file)
                if action:
                    history.record(before, file.entries)
            pending[file] = action, file.entries != before
            return labels_json(file, history)

    @app.get(f"{page}/<any(original, overlay, cleaned, marks, colors, redacted):view>")
    def preview(index: int, view: str) -> Response:
        overview.notice_action()
        with lock:
            file = workspace.open(workspace.files[index])
            found, (facts, tiles) = workspace.found(file), view_of(workspace, file, view)
            facts |= model_json(workspace, file, request.args.getlist("axis"))
            facts |= {"revision": workspace.revision, "labels": labels_json(file, _history(file))}
            if file in pending and file in shown and shown[file].mask.shape == found.mask.shape:
                facts["change"] = what_changed(shown[file], found, *pending.pop(file))
            shown.clear()
            shown[file] = found
            overview.show(index, found)
        # One line of JSON, then each tile's raw RGBA: nothing to encode or decode.
        head = json.dumps(facts | {"tiles": [box for box, _ in tiles]}).encode()
        body = b"".join([head, b"\n", *(rgba.tobytes() for _, rgba in tiles)])
        return Response(body, mimetype="application/octet-stream")

    @app.post(f"/{token}/model")
    def save() -> Json:
        with lock:
            workspace.save()
        return {"saved": workspace.output, "note": HOLDS_PICTURES}

    def _action(name: str, file: LabelFile) -> Action:
        if name == "box":
            return BoxEdit.from_json(request.json, workspace.cache(file))
        return Stroke.from_json(request.json) if name == "stroke" else None

    return app


def _history(file: LabelFile) -> History:
    return file.histories[request.headers.get("X-Tab", "")]
