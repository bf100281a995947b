"""`midrib serve`."""

from typing import Annotated

from cyclopts import Parameter, validators

from midrib.base.errors import needs_extra


def serve(
    *,
    host: str = "127.0.0.1",
    port: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=65535))] = 7860,
    model: list[str] | None = None,
) -> None:
    """Open a local page on which to measure pictures, and to correct their skeletons.

    Args:
        host: The address to listen on. The page has no login, so keep it to trusted networks.
        port: The port to listen on.
        model: A model folder to offer beside the bundled models; repeat for several.
    """
    with needs_extra("web"):
        from midrib.web.server import serve as run

    run(host, port, model or [])
