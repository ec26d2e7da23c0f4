"""The canvas: its page, and the routes that only the page needs."""

from fastapi import APIRouter

from . import feedback, page, positions, preferences, starting, stream, terminal

MODULES = (feedback, page, positions, preferences, starting, stream, terminal)

router = APIRouter(include_in_schema=False)
for _module in MODULES:
    router.include_router(_module.router)
