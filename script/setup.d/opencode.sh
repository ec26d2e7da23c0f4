npm_tool opencode opencode
