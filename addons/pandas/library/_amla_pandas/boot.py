"""Runs during the build, after the plain image's own imports."""

import contextlib
import gc
import importlib
import io
import os
import platform
import random
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from _amla import distributions

from _amla_pandas import charts, ready

# Importing these takes seconds. The rest of each package is imported when it is first used.
PRELOADED = """
    numpy numpy.fft numpy.linalg numpy.ma numpy.polynomial numpy.random numpy.rec numpy.strings
    pandas pandas.core.methods.to_dict pandas.core.reshape.reshape pandas.io.formats.csvs
    pandas.io.formats.string pandas.plotting._matplotlib
    matplotlib.pyplot matplotlib.backends.backend_agg PIL.PngImagePlugin
"""
SAMPLE = b"name,day,size,note\nb,2024-01-02,1.5,\na,2024-01-03,2,x\n"


def practise(pandas: Any) -> None:
    """What everyday calls import, cache and specialize is then shared by every sandbox."""
    for _ in range(20):
        frame = pandas.read_csv(io.BytesIO(SAMPLE), parse_dates=["day"])
        frame.groupby("name")["size"].agg(["sum", "mean"]).sort_values("sum").to_csv()
        frame.merge(frame, on="name").to_json(date_format="iso")
        str(frame), str(frame.describe()), str(frame["name"].value_counts())
        str(pandas.DataFrame({"a": [1, 2], "b": [0.5, 1.5]}).sum()["a"])


def import_all() -> None:
    import numpy

    # pandas imports ctypes for what it does on Windows, and with other libraries' frames.
    sys.modules["ctypes"] = ModuleType("ctypes")
    import pandas

    del sys.modules["ctypes"]
    import matplotlib

    matplotlib.rcParams["backend"] = "agg"
    for name in PRELOADED.split():
        importlib.import_module(name)
    manager = matplotlib.backend_bases.FigureManagerBase
    manager.show, manager.pyplot_show = charts.show_figure, staticmethod(charts.show_all)
    practise(pandas)
    # Now it takes a seed in each sandbox: see patches/numpy.
    numpy.random.seed()


@contextlib.contextmanager
def without_kernel() -> Iterator[None]:
    """Stands in for the system calls that the build lacks."""
    system = os.uname_result(("Linux", "sandbox", "", "", "wasm32"))
    stand_ins = [(random, "_urandom", bytes), (os, "uname", lambda: system)]
    stand_ins += [(os, "getcwd", lambda: "/workspace"), (platform, "_uname_cache", None)]
    real = [(module, name, getattr(module, name)) for module, name, _ in stand_ins]
    for module, name, value in stand_ins:
        setattr(module, name, value)
    yield
    for module, name, value in real:
        setattr(module, name, value)


def main() -> None:
    before = set(sys.modules)
    with without_kernel():
        import_all()
    gc.collect()
    origins = {name: getattr(sys.modules[name], "__file__", "") or "" for name in sys.modules}
    packages = {name for name, origin in origins.items() if origin.startswith(distributions.FOLDER)}
    ready.hide({name for name in origins.keys() - before if name.partition(".")[0] in packages})
