"""Webhooks, and the queue that delivers their messages and platforms' scores."""
