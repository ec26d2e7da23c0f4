"""The ASGI app: agent routes, the control API, the canvas, and who may use which."""
