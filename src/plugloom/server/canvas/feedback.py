"""The page's side of `plugloom feedback`."""

from typing import Annotated

from fastapi import APIRouter, Body

from plugloom import feedback

router = APIRouter(prefix="/v1/canvas/feedback")


@router.get("")
def draft(kind: feedback.Kind) -> dict[str, str]:
    return {"body": feedback.draft(kind), "tracker": feedback.tracker()}


@router.put("/tracker")
def set_tracker(url: Annotated[str, Body(embed=True)]) -> None:
    feedback.set_tracker(url)


@router.get("/tracker")
def tracker() -> str:
    return feedback.tracker()
