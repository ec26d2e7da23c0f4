npm_tool copilot copilot
