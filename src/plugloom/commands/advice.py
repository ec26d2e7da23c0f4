"""The host words its refusals for the canvas too. This adds what holds only on the command line."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from plugloom.launch.client import HostError


@contextmanager
def advising(advice: Mapping[str, str]) -> Iterator[None]:
    """Add a sentence to a refusal that holds the words under which the sentence is filed."""
    try:
        yield
    except HostError as error:
        sentences = [sentence for words, sentence in advice.items() if words in str(error)]
        error.args = (" ".join([str(error), *sentences]),)
        raise
