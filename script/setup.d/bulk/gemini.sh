npm_tool gemini gemini
