"""Serving the page, and keeping it to itself."""

import os
import re
import signal
import socket
import tempfile
from collections.abc import Awaitable, Callable, Sequence
from ipaddress import ip_address
from pathlib import Path

import gradio as gr
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware

from midrib.base.errors import MidribError
from midrib.base.files import reason
from midrib.web.page import build_page

_LARGEST_UPLOAD = "100mb"
_ONLY_THIS_SERVER = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
_OUTSIDE_TAGS = re.compile(
    rb'<link\b[^>]*href="https?://[^>]*>|<script\b[^>]*src="https?://[^>]*>\s*</script>'
)


def serve(host: str, port: int, own_models: Sequence[str]) -> None:
    with _listen(host, port) as listener, tempfile.TemporaryDirectory(prefix="midrib-") as private:
        # Gradio serves whatever lies in this folder, and would share its usual one with other apps.
        os.environ["GRADIO_TEMP_DIR"] = private
        app = FastAPI(openapi_url=None)
        app.middleware("http")(_keep_local)
        if ip_address(listener.getsockname()[0]).is_loopback:
            # Else another site could point its own name at this address, and read the page.
            app.add_middleware(
                TrustedHostMiddleware, allowed_hosts=[host, "localhost", "127.0.0.1", "[::1]"]
            )
        gr.mount_gradio_app(
            app,
            build_page(own_models, Path(private)),
            "",
            theme=gr.themes.Base(font=["system-ui", "sans-serif"], font_mono=["monospace"]),
            max_file_size=_LARGEST_UPLOAD,
            footer_links=[],
            enable_monitoring=False,
            ssr_mode=False,
            pwa=False,
            run_history=False,
        )
        print(f"http://{f'[{host}]' if ':' in host else host}:{port}", flush=True)
        # uvicorn raises SIGTERM again once it has stopped; as an interrupt it lets the folder go.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise MidribError(f"{host}:{port}: cannot listen there: {reason(error)}") from error


async def _keep_local(
    request: Request, answer: Callable[[Request], Awaitable[Response]]
) -> Response:
    """Gradio's own HTML names font and script hosts. Take those out, and forbid any other."""
    request.scope["headers"] = [
        each for each in request.scope["headers"] if each[0] != b"accept-encoding"
    ]
    response = await answer(request)
    if response.headers.get("content-type", "").startswith("text/html"):
        html = b"".join([chunk async for chunk in response.body_iterator])  # type: ignore[attr-defined]
        del response.headers["content-length"]
        response = Response(_OUTSIDE_TAGS.sub(b"", html), response.status_code, response.headers)
    response.headers["Content-Security-Policy"] = _ONLY_THIS_SERVER
    return response
