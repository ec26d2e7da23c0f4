# A plain install must need no compiler. Given only wheels, uv would quietly pick older versions that have them, so
# the versions are resolved as an install resolves them, and then each must have a wheel.
has_wheels() {
    local resolve=(uv pip compile --quiet --no-header --no-annotate --python-platform "$platform" --python-version "$python" "$@")
    "${resolve[@]}" pyproject.toml | "${resolve[@]}" --only-binary :all: --no-deps - >/dev/null
}

# This refreshes uv's copy of the index once. The checks go back to the index only for what that copy lacks.
uv pip compile --quiet --universal --python-version 3.11 pyproject.toml >/dev/null

for target in aarch64-apple-darwin:14.0 aarch64-apple-darwin:15.0 x86_64-apple-darwin:15.0 \
    x86_64-manylinux_2_28: aarch64-manylinux_2_28:; do
    platform=${target%:*}
    export MACOSX_DEPLOYMENT_TARGET=${target#*:}
    for python in 3.11 3.14; do
        if ! has_wheels --offline 2>/dev/null && ! has_wheels; then
            echo "An install on $platform $MACOSX_DEPLOYMENT_TARGET with Python $python needs a compiler." >&2
            exit 1
        fi
    done
done
