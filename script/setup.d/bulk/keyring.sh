# GNOME Keyring on a session bus is the real Secret Service that a key is tested against. macOS has none.
[ "$(uname)" = Linux ] || return 0
adopt dbus-daemon || debian_tool dbus-daemon /usr/bin/dbus-daemon
if ! adopt gnome-keyring-daemon; then
    debian_tool gnome-keyring /usr/bin/gnome-keyring-daemon dbus-x11 # without dbus-x11 it brings systemd
    adopt gnome-keyring-daemon || ln -sf gnome-keyring "$TOOLS/bin/gnome-keyring-daemon"
fi
