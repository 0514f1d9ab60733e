"""An ASGI app on the loopback interface."""

import contextlib
import socket
import threading

import uvicorn


@contextlib.contextmanager
def serving(app, port=0):
    """Gives its URL."""
    config = uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=0.2)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", port)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()
