tsc --project web

# The committed bundle must be what the sources build.
built=$(mktemp -d)
trap 'rm -rf "$built"' EXIT
(cd web && node_modules/.bin/vite build --logLevel warn --outDir "$built")
diff -rq "$built" src/plugloom/server/static ||
    { echo "The canvas's bundle is stale: run \`npm run build\` in web/, and commit it." >&2; exit 1; }
