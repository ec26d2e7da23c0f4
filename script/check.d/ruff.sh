ruff check
