# Real model servers, and a model small enough for them to run anywhere.
needs python
build=$([ "$(uname)" = Linux ] && echo 'cpu*' || echo '*') # on Linux the default builds bring CUDA
conda_tool llamacpp "llama.cpp=9222=$build" llama-server
conda_tool ollama "ollama=0.24.0=$build" ollama

make_gguf() {
    mkdir -p "$TOOLS/models"
    HF_HOME="$TOOLS/models/download" HF_HUB_DISABLE_PROGRESS_BARS=1 uv run --quiet --python .venv/bin/python \
        --script tools/to_gguf.py HuggingFaceTB/SmolLM2-135M-Instruct "$TOOLS/models/smollm2.gguf"
    rm -rf "$TOOLS/models/download"
}
once gguf "$(cat tools/to_gguf.py)" make_gguf
