// Sorting calls localeCompare often, so its first call puts the C function in its place.

const { localeCompare } = native('collation');

Reflect.set(String.prototype, 'localeCompare', localeCompare);
exports.localeCompare = localeCompare;
