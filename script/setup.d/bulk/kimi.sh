npm_tool kimi kimi
