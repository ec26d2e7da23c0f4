npm_tool qwen qwen
