# For the CLIs written in Python. OpenHands runs only on 3.12.
conda_tool python312 'python>=3.12.8,<3.13'
python312_tool() { TOOL_PYTHON="$TOOLS/python312/bin/python" python_tool "$@"; }
