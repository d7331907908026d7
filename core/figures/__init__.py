"""Drawings that know nothing of jobs. Importing one loads no matplotlib."""
