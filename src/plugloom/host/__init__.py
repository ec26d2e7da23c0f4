"""The one process a user, which holds the board and runs the plugins."""
