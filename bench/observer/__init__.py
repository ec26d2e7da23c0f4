"""How well the observer and the tests pack judge real conversations."""
