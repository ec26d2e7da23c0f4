name: Newest CLIs

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  conformance:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        cli: [claude, codex, copilot, droid, gemini, kilo, opencode, pi, qwen]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Let the tests make a network namespace
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: script/newest-clis ${{ matrix.cli }}
