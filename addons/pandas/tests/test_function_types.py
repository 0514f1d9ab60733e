"""C lets a function be called with more arguments than it has, and WebAssembly traps on that."""

import json
import sys
from pathlib import Path

import amla_sandbox_pandas

sys.path.insert(0, str(Path(__file__).parents[3] / "build-support"))

from wasm.encoding import Reader
from wasm.instructions import I32
from wasm.module import Module

# Lists each C function that Python can call: its name, its pointer, and how many arguments it gets.
SURVEY = """
import importlib, json, sys, types
import numpy as np

def word(address, index=0):
    place = {"data": (address + 4 * index, True), "shape": (), "typestr": "<u4", "version": 3}
    return int(np.asarray(types.SimpleNamespace(__array_interface__=place)))

def method(definition):
    KEYWORDS, FASTCALL, METHOD = 2, 0x80, 0x200
    flags = word(definition, 2)
    return word(definition, 1), 2 + sum(bool(flags & f) for f in (KEYWORDS, FASTCALL, METHOD))

SLOTS = {
    1: "abs bool del float hash index int invert iter len neg next pos repr str await aiter anext",
    3: "call delattr delete delitem eq ge get gt init le lt ne pow rpow ipow "
       "set setattr setitem buffer",
}
ARITY = {f"__{name}__": count for count, names in SLOTS.items() for name in names.split()}

def pointers(value):
    if isinstance(value, types.BuiltinFunctionType):
        yield method(word(id(value), 2))
    elif isinstance(value, types.MethodDescriptorType | types.ClassMethodDescriptorType):
        yield method(word(id(value), 5))
    elif isinstance(value, types.GetSetDescriptorType):
        yield word(word(id(value), 5), 1), 2
        yield word(word(id(value), 5), 2), 3
    elif isinstance(value, types.WrapperDescriptorType):
        yield word(id(value), 6), ARITY.get(value.__name__, 2)

def classes(base):
    yield base
    for each in type.__subclasses__(base):
        yield from classes(each)

modules = [importlib.import_module(name) for name in sys.builtin_module_names if "." in name]
from PIL import Image, ImageDraw, ImagePath
ImageDraw.Draw(Image.new("L", (1, 1))), ImagePath.Path([0, 0])
print(json.dumps([
    (f"{owner.__name__}.{name}", pointer, count)
    for owner in {*modules, *classes(object)}
    for name, value in vars(owner).items()
    for pointer, count in pointers(value.__func__ if type(value) is staticmethod else value)
    if pointer
]))
"""


def test_python_calls_each_c_function_with_the_type_that_it_has(sandbox):
    module = Module(next(Path(amla_sandbox_pandas.__file__).parent.glob("*.wasm")).read_bytes())
    table = {}
    for place, indexes in module.elements():
        table.update(enumerate(indexes, Reader(place, 2).unsigned()))
    result = sandbox.run(SURVEY, "python")
    assert result.exit_code == 0, result.stderr
    survey = json.loads(result.stdout)
    assert len(survey) > 5000
    wrong = {
        name
        for name, pointer, count in survey
        for parameters, results in [module.functions[table[pointer]].signature]
        if parameters != bytes([I32] * count) or results not in (b"", bytes([I32]))
    }
    assert not wrong, " ".join(sorted(wrong))
