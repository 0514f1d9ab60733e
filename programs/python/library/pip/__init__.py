"""Stands in for pip. It tells what is installed, and installs nothing."""

# For programs that list their packages' versions, as pandas.show_versions does.
__version__ = "0+stand.in"
