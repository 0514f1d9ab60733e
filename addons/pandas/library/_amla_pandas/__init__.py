"""The glue of the image that has numpy, pandas and matplotlib."""
