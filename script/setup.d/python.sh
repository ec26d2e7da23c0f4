# .venv: the pinned dependencies, and plugloom itself, editable.
needs uv

install_python() {
    [ -x .venv/bin/python ] || uv venv --quiet --clear --python '>=3.11' .venv
    uv pip install --quiet --python .venv --requirement requirements/dev.txt --group dev --editable .
}

redo_unless python .venv/bin/python
once python "$(cat requirements/dev.txt pyproject.toml)" install_python
