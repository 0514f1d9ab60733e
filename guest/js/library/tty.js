// The sandbox has no terminal.
exports.isatty = () => false;
