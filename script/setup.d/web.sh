# web/node_modules: what builds the canvas, and axe for its tests.
needs node

install_web() { (cd web && npm ci --no-audit --no-fund --no-update-notifier --loglevel=error >&2); }

redo_unless web web/node_modules
once web "$(cat web/package.json web/package-lock.json)" install_web
