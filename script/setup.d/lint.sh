npm_tool lint biome tsc
