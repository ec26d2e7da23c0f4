# .tools/bin/chromium, for the canvas tests: the machine's own Chromium or Chrome, else Debian's.
for browser in chromium chromium-browser google-chrome \
    "/Applications/Chromium.app/Contents/MacOS/Chromium" \
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
    if [ ! -x "$TOOLS/bin/chromium" ] && has "$browser"; then
        wrap chromium "$(command -v "$browser")" # not a link: Chrome on macOS finds its files by its own path
    fi
done

if ! "$TOOLS/bin/chromium" --version >/dev/null 2>&1; then
    rm -f "$TOOLS/bin/chromium"
    # Ubuntu's package only fetches a snap.
    [ -f /etc/debian_version ] && ! grep -qi ubuntu /etc/os-release ||
        die "the canvas tests need Chromium or Chrome: install one, then run script/setup again"
    debian_tool chromium /usr/lib/chromium/chromium chromium-common fonts-dejavu-core
fi
