"""The files that hold rules: our JSON, which is a superset of Awaken's, and hookify's Markdown."""
