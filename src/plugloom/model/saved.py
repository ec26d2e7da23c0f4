"""The JSON files that plugloom keeps among the person's settings. Each says which version of its format it has."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from .errors import Refused

VERSION = 1

M = TypeVar("M", bound=BaseModel)


def read_saved(path: Path, model: type[M]) -> M | None:
    """None if the file is missing or empty. Raises `Refused`."""
    try:
        text = path.read_bytes().strip()
        if not text:
            return None
        content = json.loads(text)
        if isinstance(content, dict) and content.get("version", VERSION) not in (VERSION, str(VERSION)):
            raise Refused(f"{path} is from another version of plugloom. Upgrade, or move the file away.")
        return model.model_validate(content)
    except FileNotFoundError:
        return None
    except ValidationError as error:
        raise Refused(f"{path}: {first_fault(error)}") from None
    except (OSError, ValueError, RecursionError) as error:
        raise Refused(f"{path} cannot be read: {error}") from None


def first_fault(error: ValidationError) -> str:
    """Without the input, which may hold a secret."""
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"]))
    message = fault["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message
