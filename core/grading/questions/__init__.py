"""The types of question, one a module."""
