"""Who may ask: only this machine's own pages, or whoever has the token."""

import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = ("localhost", "127.0.0.1", "::1")
_COOKIE = "lexiscope_token"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; frame-ancestors 'none'; form-action 'self'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, with_headers)

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(errors="replace"), (self.token or "").encode())

    def _refusal(self, request: Request) -> Response | None:
        """A page elsewhere can make a browser ask us, under our name or one of its own that points
        here; the headers tell both."""
        headers = request.headers
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            is_local = urlsplit(f"//{host}").hostname in LOOPBACK
            is_own = origin is None or urlsplit(origin).netloc == host
        except ValueError:
            is_local = is_own = False
        if not is_local and self.token is None:
            return PlainTextResponse("This is served only as localhost.", 400)
        is_visit = (
            request.method == "GET" and headers.get("sec-fetch-dest", "document") == "document"
        )
        if not is_own or (
            headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not is_visit
        ):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        if self.token is None or self._is_token(
            headers.get("authorization", "").removeprefix("Bearer ")
        ):
            return None
        if self._is_token(request.query_params.get("token", "")):
            rest = request.url.remove_query_params("token")
            response = RedirectResponse(
                f"/{rest.path.lstrip('/')}{'?' * bool(rest.query)}{rest.query}", 303
            )
            response.set_cookie(_COOKIE, self.token, httponly=True, samesite="lax")
            return response
        if self._is_token(request.cookies.get(_COOKIE, "")):
            return None
        return PlainTextResponse("This needs the token: add ?token=... to the address.", 401)
