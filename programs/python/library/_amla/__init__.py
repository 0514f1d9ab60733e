"""What joins CPython to the sandbox. Tracebacks leave out these modules."""
