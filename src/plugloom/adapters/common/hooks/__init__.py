"""What the CLIs that take command hooks share. They follow Claude Code's dialect, some more closely than others."""
