"""Soft-margin support vector machines, one for each pair of classes."""
