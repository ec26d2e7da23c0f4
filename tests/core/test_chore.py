import pytest

from plugloom.runtime.chore import Chore
from plugloom.testing.fakes import FakeServices


def test_a_chore_serves_each_agent_once_and_one_in_a_turn_whatever_fails():
    services, served = FakeServices(), []

    def work(agent):
        served.append(agent)
        if served == ["a"]:
            raise LookupError

    chore, due = Chore(services, 1, work), services.time + 1
    for agent in "aba":
        chore.add(agent)
    assert not services.fire_next(due - 0.5)
    with pytest.raises(LookupError):
        services.fire_next(due)
    assert served == ["a"]
    chore.add("a")
    while services.fire_next(due + 1):
        pass
    assert served == ["a", "b", "a"]
