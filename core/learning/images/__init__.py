"""Rows that are small grey images: their preparation, and reading one from a picture file.

`preprocess.Preprocess` is a job's `preprocess`. `framing.framing_of` measures the training images,
and `picture.picture_row` draws an uploaded picture to match them.
"""
