# The CLIs need Node.js 22. The machine's own serves if it is new enough.
if has node && [ "$(node -p 'parseInt(process.versions.node)')" -ge 22 ]; then
    # By its real path, since a version manager's shim would not work under a sandbox's HOME.
    [ -x "$TOOLS/bin/node" ] || { mkdir -p "$TOOLS/bin" && ln -sf "$(node -p process.execPath)" "$TOOLS/bin/node"; }
elif has npm; then
    npm_tool node node
else
    conda_tool nodejs nodejs=22 node npm
fi
