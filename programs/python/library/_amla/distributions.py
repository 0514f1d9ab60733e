"""Lets importlib.metadata find the packages that are packed with the library."""

import re
from collections.abc import Iterator
from typing import Any

import _amla_importer

from _amla.resources import LibraryPath

FOLDER = f"{_amla_importer.FOLDER}/site-packages"
RECORDS = [name for name in _amla_importer.list_folder(FOLDER) if name.endswith(".dist-info")]


def _normalize(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


class PackedDistributions:
    """It is on sys.meta_path for `find_distributions` alone."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        return None

    @staticmethod
    def find_distributions(context: Any = None) -> Iterator[object]:
        from importlib.metadata import DistributionFinder, PathDistribution

        context = context or DistributionFinder.Context()
        for record in RECORDS if FOLDER in context.path else ():
            if not context.name or _normalize(context.name) == _normalize(record.partition("-")[0]):
                yield PathDistribution(LibraryPath(f"{FOLDER}/{record}"))  # type: ignore[arg-type]
