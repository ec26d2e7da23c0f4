"""The board in a terminal. It is a client of the host, as the canvas is."""
