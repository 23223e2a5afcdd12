"""sealseg label"""

import logging
import secrets
import socket
import threading
import webbrowser
from typing import Any

import click
from click.core import ParameterSource

from sealseg.cli.options import PATH, choose_model, model_option
from sealseg.cli.training_options import output_option, settings_of, settings_options
from sealseg.color.cascade import Settings
from sealseg.io.outputs import STDIO

log = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"


@click.command()
@click.argument("images", nargs=-1, required=True, type=PATH, metavar="IMAGE...")
@model_option
@settings_options
@output_option
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: any free port.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def label(
    images: tuple[str, ...], model_name: str | None, output: str, port: int, no_browser: bool, **options: Any
) -> None:
    """Label pages with a brush and boxes, in the browser, with a live preview.

    A folder stands for the pages in it. Labels are saved beside each image as they change. The preview is
    retrained after each change. The options of `sealseg train` default to those of the starting model. What
    the models that -m and -o name were taught on other pages is kept. Stop with Ctrl-C.
    """
    from werkzeug.serving import make_server

    import sealseg.svm.fitting  # noqa: F401  # now, so that the first stroke does not wait for cvxopt
    from sealseg.labeler.inherited import saved_model
    from sealseg.labeler.overview import Overview
    from sealseg.labeler.server import create_app
    from sealseg.labeler.workspace import Workspace

    if STDIO in (*images, output):
        raise click.UsageError("The labeler works on files, not on standard input or output. Name a file.")
    start, _ = choose_model(model_name or (output if saved_model(output) else None))
    # A model that is reopened keeps its kernel and the rest, unless an option says otherwise.
    source = click.get_current_context().get_parameter_source
    given = {name: value for name, value in options.items() if source(name) != ParameterSource.DEFAULT}
    settings = settings_of(vars(Settings.of(start.features, start.classifier, given.get("kernel"))) | given)
    workspace = Workspace(images, start, settings, output)
    overview, stop = Overview(workspace), threading.Event()
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise click.UsageError(f"Port {port} is taken or not allowed. Leave out --port.") from error
    with listener:
        port, token = listener.getsockname()[1], secrets.token_hex(16)
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        server = make_server(LOOPBACK, port, create_app(overview, port, token), True, fd=listener.fileno())
        address = f"http://{LOOPBACK}:{port}/{token}/"
        click.echo(address)
        log.info("Open this address to label. Stop with Ctrl-C.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        threading.Thread(target=overview.run, args=(stop,)).start()
        try:
            server.serve_forever()  # returns on Ctrl-C
        finally:
            stop.set()
    for file in workspace.files:
        if file.save_error:
            log.error("%s", file.save_error)
    raise click.Abort
