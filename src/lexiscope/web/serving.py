"""Starting the workbench."""

import contextlib
import os
import re
import socket
import sys
import webbrowser
from pathlib import Path
from typing import Any

import platformdirs
import uvicorn

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError, ParameterError, require_at_least
from lexiscope.formats.reading import Source, as_corpus, source_paths
from lexiscope.runtime.files import PathLike, as_path
from lexiscope.web.app import application
from lexiscope.web.guard import LOOPBACK
from lexiscope.web.shelf import Entry, Shelf, slug


def shelf_of(
    source: Corpus | Source | None, home: PathLike | None, read_options: dict[str, Any]
) -> Shelf:
    given = {
        name: value
        for name, value in read_options.items()
        if value and (name, value) != ("on_error", "skip")
    }
    if source is None:
        if given:
            raise ParameterError(f"{min(given)} is for a source, and none was given")
        folder = as_path(home or platformdirs.user_data_path("lexiscope", appauthor=False))
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise InputError(
                f"cannot keep uploaded corpora in {folder}: {error.strerror}; name another --home"
            ) from error
        return Shelf(None, folder)
    if home is not None:
        raise ParameterError("home is for uploaded corpora, so it goes without a source")
    paths = (
        source.settings.get("source") or ["corpus"]
        if isinstance(source, Corpus)
        else source_paths(source)
    )
    corpus = as_corpus(source if isinstance(source, Corpus) else list(map(Path, paths)), **given)
    return Shelf(
        Entry(slug(Path(paths[0]).resolve().name.split(".")[0]), corpus, paths, given), None
    )


def serve(
    source: Corpus | Source | None = None,
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    token: str | None = None,
    home: PathLike | None = None,
    time_limit: float = 30,
    open: bool = False,
    **read_options: Any,
) -> None:
    """Serve the workbench until Ctrl-C; `docs/workbench.md` tells more.

    Args:
        source: A corpus, or what `read` takes. With none, corpora are uploaded and kept in `home`.
        port: 0 takes any that is free.
        token: What a visitor must give, by default `LEXISCOPE_TOKEN`. Any host but this machine's
            own needs one.
        time_limit: Seconds for one request.
        open: Open it in the browser.
    """
    require_at_least(0.001, time_limit=time_limit)
    token = token or os.environ.get("LEXISCOPE_TOKEN") or None
    if (token is None and host not in LOOPBACK) or (
        token and not re.fullmatch(r"[A-Za-z0-9_-]{16,}", token)
    ):
        raise ParameterError(
            f"others could reach {host}, so give a --token of 16 or more letters and digits"
            if token is None
            else "a token is 16 or more letters, digits, - and _"
        )
    if not 0 <= port < 1 << 16:
        raise ParameterError(f"a port is from 0 to 65535, got {port}")
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}, port {port}: {error.strerror}; "
            "--port 0 takes any that is free"
        ) from None
    with listener, contextlib.suppress(KeyboardInterrupt):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        app = application(shelf_of(source, home, read_options), token=token, time_limit=time_limit)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        print(
            f"Serving at {address}{'?token=...' * bool(token)} until Ctrl-C.",
            file=sys.stderr,
            flush=True,
        )
        if open:
            webbrowser.open(address + f"?token={token}" * bool(token))
        config = uvicorn.Config(
            app, log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=2
        )
        uvicorn.Server(config).run([listener])
