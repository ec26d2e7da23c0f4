npm_tool continue cn
