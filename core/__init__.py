"""The mathematics. Nothing here knows of HTTP, queues, SQL or settings."""
