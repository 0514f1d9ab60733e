const { checkType } = require('internal/checks');

// The form of a synchronous function that takes a callback last.
exports.withCallback =
  (action) =>
  (...values) => {
    const callback = checkType(values.pop(), 'callback', 'function');
    try {
      setImmediate(callback, null, action(...values));
    } catch (error) {
      setImmediate(callback, error);
    }
  };
