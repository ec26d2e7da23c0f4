npm_tool kilo kilo
