if grep -q '^\[tool\.importlinter' pyproject.toml || [ -f .importlinter ]; then lint-imports; fi
