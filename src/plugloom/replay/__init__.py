"""Run a plugin over the person's past conversations, to see what it would have done."""
