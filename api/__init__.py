"""The HTTP API: thin views over the store. It validates and waits, and never computes."""
