npm_tool codex codex
