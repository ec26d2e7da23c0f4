# Shared by script/setup and its steps, which run from the repository's root.

TOOLS="$PWD/.tools"
PATH="$TOOLS/bin:$PATH"
export PATH

say() { printf 'setup: %s\n' "$*" >&2; }
die() { say "$*"; exit 1; }
has() { command -v "$1" >/dev/null 2>&1; }

steps_in() { (cd "$1" && ls -- *.sh | sed 's/\.sh$//'); }

# needs NAME…: run these steps, each at most once.
RAN=" "
needs() {
    local step file
    for step; do
        case $RAN in *" $step "*) continue ;; esac
        RAN="$RAN$step "
        file=script/setup.d/$step.sh
        [ -f "$file" ] || file=script/setup.d/bulk/$step.sh
        [ -f "$file" ] ||
            die "no step named $step. The steps:" $(steps_in script/setup.d) $(steps_in script/setup.d/bulk)
        . "$file"
    done
}

# once NAME INPUT COMMAND…: run COMMAND unless it has already succeeded for this INPUT in this checkout.
once() {
    local stamp="$TOOLS/stamps/$1" sum
    sum=$(printf '%s' "$PWD $2" | cksum)
    _holds "$stamp" "$sum" && return
    mkdir -p "$TOOLS/stamps" "$TOOLS/bin"
    _lock "$stamp.lock"
    if ! _holds "$stamp" "$sum"; then
        say "installing $1"
        rm -f "$stamp"
        "${@:3}"
        printf '%s' "$sum" >"$stamp"
    fi
    rm -f "$stamp.lock"
}
_holds() { [ -f "$1" ] && [ "$(cat "$1")" = "$2" ]; }

# The lock is a link to its holder's process id, since macOS has no flock. One that a failed run left is taken over.
_lock() {
    local holder told=
    until ln -s $$ "$1" 2>/dev/null; do
        [ -w "${1%/*}" ] || die "cannot write to ${1%/*}"
        holder=$(readlink "$1") || continue
        if kill -0 "$holder" 2>/dev/null; then
            [ -n "$told" ] || say "waiting for another set-up (process $holder)"
            told=1
            sleep 1
        elif [ "$(readlink "$1")" = "$holder" ]; then
            rm -f "$1"
        fi
    done
}

# redo_unless NAME PATH: make `once NAME` run again if PATH has been removed.
redo_unless() { [ -e "$2" ] || rm -f "$TOOLS/stamps/$1"; }

# adopt PROGRAM: put the machine's own program on the PATH of sandboxes. Fails if there is none.
adopt() {
    local found
    [ -x "$TOOLS/bin/$1" ] && return
    found=$(command -v "$1") || return 1
    mkdir -p "$TOOLS/bin"
    ln -sf "$found" "$TOOLS/bin/$1"
}

# wrap NAME COMMAND…: make .tools/bin/NAME a script that runs COMMAND.
wrap() {
    local script="$TOOLS/bin/$1"
    mkdir -p "$TOOLS/bin"
    printf '#!/bin/bash\nexec %s"$@"\n' "$(printf '%q ' "${@:2}")" >"$script.$$"
    chmod +x "$script.$$"
    mv -f "$script.$$" "$script"
}

# expose PATH…: put programs, given relative to .tools, on the PATH of scripts and sandboxes.
expose() {
    local program
    for program; do
        [ -x "$TOOLS/$program" ] || die "the install left no program at .tools/$program"
        ln -sf "../$program" "$TOOLS/bin/"
    done
}

# npm_tool NAME PROGRAM…: install what tools/NAME pins into .tools/NAME, and expose its programs.
npm_tool() {
    [ "$1" = node ] || needs node
    has npm || die "npm is missing: install Node.js 22 or newer, then run script/setup again"
    redo_unless "$1" "$TOOLS/$1"
    once "$1" "$(cat "tools/$1"/package*.json)" _npm_tool "$@"
}
_npm_tool() {
    local name=$1 program verb=install
    rm -rf "${TOOLS:?}/$name"
    mkdir -p "$TOOLS/$name"
    cp "tools/$name"/package*.json "$TOOLS/$name/"
    [ -f "tools/$name/package-lock.json" ] && verb=ci
    (cd "$TOOLS/$name" && npm "$verb" --no-audit --no-fund --no-update-notifier --omit-lockfile-registry-resolved --loglevel=error >&2)
    for program in "${@:2}"; do expose "$name/node_modules/.bin/$program"; done
}

# python_tool NAME REQUIREMENT PROGRAM…: install a PyPI package into its own .tools/NAME, and expose its programs.
python_tool() {
    needs python
    redo_unless "$1" "$TOOLS/$1"
    once "$1" "$2" _python_tool "$@"
}
_python_tool() {
    local name=$1 program
    uv venv --quiet --clear --python "${TOOL_PYTHON:-.venv/bin/python}" "$TOOLS/$name"
    uv pip install --quiet --python "$TOOLS/$name" "$2"
    for program in "${@:3}"; do expose "$name/bin/$program"; done
}

# conda_tool NAME SPEC PROGRAM…: the same from conda-forge.
conda_tool() {
    redo_unless "$1" "$TOOLS/$1"
    once "$1" "$2" _conda_tool "$@"
}
_conda_tool() {
    local name=$1 program conda
    conda=$(command -v micromamba || command -v mamba || command -v conda) ||
        die "$name is missing: install it, or micromamba to fetch it from conda-forge, then run script/setup again"
    rm -rf "${TOOLS:?}/$name"
    "$conda" create --yes --quiet --prefix "$TOOLS/$name" --override-channels --channel conda-forge "$2" >&2
    for program in "${@:3}"; do expose "$name/bin/$program"; done
}

# debian_tool NAME PATH [PACKAGE…]: get Debian's package NAME, whose program is at PATH. Root installs it, and anybody
# else unpacks it into .tools/NAME with the libraries that the machine lacks.
debian_tool() {
    redo_unless "$1" "$TOOLS/bin/$1"
    once "$1" "$*" _debian_tool "$@"
}
_debian_tool() {
    local name=$1 home=$TOOLS/$1 package
    local own=(-o "Dir::State::lists=$home/apt/lists" -o "Dir::Cache=$home/apt" -o Debug::NoLocking=1)
    local install=(install -qq -y --no-install-recommends -o DPkg::Lock::Timeout=300 "$name" "${@:3}")
    rm -rf "${home:?}" "$TOOLS/bin/$name"
    if [ "$(id -u)" = 0 ]; then
        apt-get update -qq >&2
        DEBIAN_FRONTEND=noninteractive apt-get "${install[@]}" >/dev/null
        adopt "$name"
        return
    fi
    mkdir -p "$home/apt/lists/partial" "$home/apt/archives/partial"
    apt-get "${own[@]}" update -qq >&2
    apt-get "${own[@]}" "${install[@]}" --download-only --reinstall >&2
    for package in "$home"/apt/archives/*.deb; do dpkg --extract "$package" "$home"; done
    rm -rf "$home/apt"
    wrap "$name" env "LD_LIBRARY_PATH=$(find "$home" -name '*.so*' -exec dirname {} + | sort -u | paste -sd: -)" "$home$2"
}
