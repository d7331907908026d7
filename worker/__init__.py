"""Celery workers: they claim steps from SQL, compute them, and commit the outcome."""
