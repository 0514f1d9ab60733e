"""Reading, changing and booting the WebAssembly modules that wasm-ld writes."""
