"""numpy, pandas and matplotlib for amla-sandbox, which finds this package by itself."""
