"""Score the prompt and the tripwires on conversations of our own, which are model-labelled."""
