# .tools/wheels: all that it takes to build and install plugloom, since the install tests have no network.
python_tool pip pip==26.3.1

# wheels_for PYTHON: the dependencies as they are pinned. One that has no wheel for this machine is compiled.
wheels_for() {
    { uv pip compile pyproject.toml --quiet --constraint requirements/dev.txt --universal --python-version 3.11 &&
        printf '%s\n' hatchling pip; } |
        "$TOOLS/pip/bin/pip" --python "$1" wheel --quiet --disable-pip-version-check --requirement /dev/stdin \
            --constraint requirements/dev.txt --find-links "$TOOLS/wheels" --wheel-dir "$TOOLS/wheels"
}

[ -d "$TOOLS/wheels" ] || rm -f "$TOOLS"/stamps/wheels*
once wheels "$(cat requirements/dev.txt)" wheels_for .venv/bin/python
