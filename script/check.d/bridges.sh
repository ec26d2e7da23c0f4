biome ci --error-on-warnings --colors=off --no-errors-on-unmatched .
if [ -n "$(find src -name '*.js' -path '*/adapters/*')" ]; then tsc --project tsconfig.json; fi
