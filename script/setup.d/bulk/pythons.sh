# The oldest and the newest Python that plugloom is installed on, with their wheels, and pipx.
needs wheels
python_tool pipx pipx==1.21.8 pipx
conda_tool python-oldest 'python=3.11'
conda_tool python-newest 'python=3.15.*=*_cp315'

# orjson's wheel for Python 3.15 needs glibc 2.39, so an older Linux compiles it.
cargo --version >/dev/null 2>&1 || conda_tool rust rust cargo rustc

for age in oldest newest; do
    python=$TOOLS/python-$age/bin/python
    once "wheels-$age" "$("$python" --version; cat requirements/dev.txt)" wheels_for "$python"
done
