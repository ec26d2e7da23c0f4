# Droid's wrapper package installs no program, so the platform's own package is pinned.
npm_tool droid
expose "$(cd "$TOOLS" && find droid/node_modules/@factory -type f -name droid | head -n 1)"
