"""SQLite: the board, plugin state and the journal."""
