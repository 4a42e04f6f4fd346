"""Rejects a request by its headers, before its body is read."""

from dataclasses import dataclass, field
from secrets import compare_digest

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from .responses import make_error_response, make_payload_error_response

# These have no information about the model, and a browser or a health probe sends no key.
PUBLIC_PATHS = ("/health", "/docs", "/openapi.json")
DOCS_ASSETS_PATH = "/docs/assets"


@dataclass
class HeaderCheckMiddleware:
    app: ASGIApp
    payload_limit: int
    api_key: str | None = field(repr=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        error_response = self._check_headers(scope["path"], Headers(scope=scope)) if scope["type"] == "http" else None
        await (error_response or self.app)(scope, receive, send)

    def _check_headers(self, path: str, headers: Headers) -> Response | None:
        if self.api_key is not None and path not in PUBLIC_PATHS and not path.startswith(f"{DOCS_ASSETS_PATH}/"):
            scheme, _, key = headers.get("authorization", "").partition(" ")
            if not (scheme.lower() == "bearer" and compare_digest(key.encode(), self.api_key.encode())):
                return make_error_response(401, "The API key is missing or wrong. Send Authorization: Bearer KEY.")
        # Starlette's body limit also rejects this, but in plain text that does not state the limit.
        if int(headers.get("content-length", 0)) > self.payload_limit:
            return make_payload_error_response(self.payload_limit)
        return None
