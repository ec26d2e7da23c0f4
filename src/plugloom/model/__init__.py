"""Plain data and pure functions: no asyncio, clock, file or CLI name."""
