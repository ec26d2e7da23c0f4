npm_tool cline cline
