"""Start the host, and start and supervise a CLI. Standard library only, and little of it: each launch pays."""
