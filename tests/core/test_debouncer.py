import pytest

from plugloom.runtime.debouncer import Debouncer
from plugloom.testing.fakes import FakeServices


def test_a_debouncer_serves_each_agent_once_and_one_in_a_turn_whatever_fails():
    services, served = FakeServices(), []

    def work(agent):
        served.append(agent)
        if served == ["a"]:
            raise LookupError

    debouncer, due = Debouncer(services, 1, work), services.time + 1
    for agent in "aba":
        debouncer.add(agent)
    assert not services.fire_next(due - 0.5)
    with pytest.raises(LookupError):
        services.fire_next(due)
    assert served == ["a"]
    debouncer.add("a")
    while services.fire_next(due + 1):
        pass
    assert served == ["a", "b", "a"]
