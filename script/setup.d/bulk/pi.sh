npm_tool pi pi
