"""Deciding which rules match, in time that is linear in the text and nearly flat in the number of rules."""
