"""Data as people save it. `reader.py` makes a data set; `formats.py` opens any table."""
