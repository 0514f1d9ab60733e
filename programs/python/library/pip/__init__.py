"""Stands in for pip. It tells what is installed, and installs nothing."""
