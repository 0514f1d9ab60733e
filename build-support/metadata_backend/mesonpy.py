"""Stands in for meson-python while pip downloads a source archive.

pip insists on an archive's metadata, and meson-python compiles the whole package to give it.
"""

import shutil
from pathlib import Path


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object) -> str:
    folder = Path(metadata_directory, "archive.dist-info")
    folder.mkdir()
    shutil.copy("PKG-INFO", folder / "METADATA")
    return folder.name
