install_uv() {
    if [ -x "$TOOLS/uv/bin/pip" ] || python3 -m venv "$TOOLS/uv" >/dev/null 2>&1; then
        "$TOOLS/uv/bin/python" -m pip install --quiet --disable-pip-version-check "uv==$1"
        expose uv/bin/uv
    else # no Python, or Debian's without python3-venv
        _conda_tool uv uv uv
    fi
}

if ! has uv; then
    redo_unless uv "$TOOLS/bin/uv"
    once uv 0.13.15 install_uv 0.13.15
fi
