import time


def try_keys_on_the_dialog(screen, keys):
    """Press keys on a permission dialog, and see that it is still there. "1" then shows that it was taking keys."""
    screen.wait("Do you want to proceed?")
    time.sleep(1.5)  # for a moment, with no sign of its end, Claude Code lets no key answer a new dialog
    for key in keys:
        screen.press(key)
        time.sleep(0.05)  # or they count as a paste
    screen.press("Down")
    screen.wait("❯ 2. Yes")
    screen.press("1")
    screen.wait_gone("Do you want to proceed?")
