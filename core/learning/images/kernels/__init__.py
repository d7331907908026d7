"""The compiled part of image preparation."""
