"""Start the host and a CLI, and carry its hooks. Standard library only, and little of it: each launch pays."""
