"""From --allow-url and its companions to the http tool."""

import os
from argparse import Namespace

from ..tools.definition import Tool


def _read_headers(options: Namespace) -> dict[str, dict[str, str]]:
    """Values come from the environment, since other users can see a command line."""
    headers: dict[str, dict[str, str]] = {}
    for text in options.secret_header:
        url, _, header = text.rpartition("=")
        name, _, variable = header.partition(":")
        urls = [url] if url else [each for each in options.allow_url if each != "*"]
        # The text is not shown, since it may be the secret itself.
        if variable not in os.environ or not urls:
            raise ValueError(
                "--secret-header takes NAME:VARIABLE, where that environment variable is set, "
                "and needs a URL other than '*'"
            )
        for each in urls:
            headers.setdefault(each, {})[name] = os.environ[variable]
    return headers


def read_http_tool(options: Namespace) -> Tool:
    if not options.allow_url:
        raise ValueError("--allow-method, --allow-private and --secret-header need --allow-url")
    try:
        from ..tools.http import http_tool
    except ImportError as error:
        raise ValueError(str(error)) from error
    given = (method.upper() for text in options.allow_method for method in text.split(","))
    methods = dict.fromkeys(["GET", "HEAD", *given])
    headers = _read_headers(options)
    return http_tool(options.allow_url, methods, headers, allow_private=options.allow_private)
