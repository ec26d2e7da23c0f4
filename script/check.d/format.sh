ruff format --check
