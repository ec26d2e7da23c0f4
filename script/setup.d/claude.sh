npm_tool claude claude
