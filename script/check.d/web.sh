# The committed types and bundle must be what the sources give.
fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
script/web "$fresh/types.ts" "$fresh/static"
{ diff -u web/src/host/types.ts "$fresh/types.ts" && diff -rq "$fresh/static" src/plugloom/server/static; } ||
    { echo "The canvas's types or its bundle are stale: run script/web, and commit the result." >&2; exit 1; }
