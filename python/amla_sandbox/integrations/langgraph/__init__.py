"""LangChain and LangGraph: `tool` is the adapter, and `threads` gives each thread its sandbox."""
