"""Let in only the page that this launch opened."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """The token is the first part of every path. A cookie would also be sent to every other port of this host."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app, self._hosts = app, (f"{HOST}:{port}", f"localhost:{port}")
        self._token, self._ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self.url = f"http://{HOST}:{port}/{self._token}/"
        self.launch_url = f"http://{HOST}:{port}/{self._ticket}/"
        """Works once, since other users can read the command line that starts a browser."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._turned_away(scope) or self._app
        await answer({**scope, "root_path": f"/{self._token}"}, receive, guarded)

    def _turned_away(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host, given = headers.get("host"), scope["path"].removeprefix("/").partition("/")[0].encode()
        origin = headers.get("origin", f"http://{host}" if scope["method"] == "GET" else None)
        if host not in self._hosts or origin != f"http://{host}":
            return PlainTextResponse("Only the review's own page may ask.", 403)
        if secrets.compare_digest(given, self._ticket.encode()):
            self._ticket = secrets.token_urlsafe(24)
            return RedirectResponse(self.url, 303)
        if not secrets.compare_digest(given, self._token.encode()):
            return PlainTextResponse("Open the address that lakewash review printed.", 403)
        return None
