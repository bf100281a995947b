"""Serving the page, and keeping it to itself."""

import secrets
import signal
import socket
import tempfile
from collections.abc import Awaitable, Callable, Sequence
from ipaddress import ip_address
from pathlib import Path

import nicegui
import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from nicegui import ui

from midrib.base.errors import MidribError
from midrib.base.files import reason
from midrib.inference.card import bundled_names, locate, read_card
from midrib.web import editor
from midrib.web.bench import Bench
from midrib.web.item import Settings
from midrib.web.page import Page

_ONLY_THIS_SERVER = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"
)


def serve(host: str, port: int, own_models: Sequence[str]) -> None:
    models = [*own_models, *bundled_names()]
    for model in own_models:  # fail now, and not in the browser
        read_card(locate(model))
    with _listen(host, port) as listener, tempfile.TemporaryDirectory(prefix="midrib-") as private:
        benches: dict[str, Bench] = {}  # by the browser's cookie

        @ui.page("/", response_timeout=30)
        def page() -> None:
            fresh = Bench(Path(private, str(len(benches))), Settings(models[0]))
            Page(benches.setdefault(nicegui.app.storage.browser["id"], fresh), models)

        app = FastAPI(openapi_url=None)
        app.get("/picture/{name}")(_picture)
        ui.run_with(
            app,
            title="midrib",
            storage_secret=secrets.token_hex(),
            # Cookies ignore the port, so two servers would take each other's.
            session_middleware_kwargs={"session_cookie": f"midrib-{port}", "max_age": 10**8},
            reconnect_timeout=30,
            show_welcome_message=False,
        )
        app.middleware("http")(_keep_local)
        if ip_address(listener.getsockname()[0]).is_loopback:
            # Else another site could point its own name at this address, and read the page.
            app.add_middleware(
                TrustedHostMiddleware, allowed_hosts=[host, "localhost", "127.0.0.1", "[::1]"]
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


def _picture(name: str) -> Response:
    if not (content := editor.pictures.get(name)):
        raise HTTPException(404)
    return Response(content, media_type="image/png" if content[1:4] == b"PNG" else "image/jpeg")


async def _keep_local(
    request: Request, answer: Callable[[Request], Awaitable[Response]]
) -> Response:
    response = await answer(request)
    response.headers["Content-Security-Policy"] = _ONLY_THIS_SERVER
    return response
