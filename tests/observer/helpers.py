from plugloom import Stepped, TurnEnded

ASKED = "side question from the observer"


def note(text="The cache costs more than it saves.", *more):
    return "\n".join(
        [f"learn: {text}", "tag: Heads up", *more, "explain:", "**It costs money**", "Each write is billed."]
    )


def steps(agent, count=6):
    for _ in range(count):
        agent.send(Stepped())


def turn(agent, *answers, count=6):
    """A whole turn, whose looks get these answers."""
    agent.cli.answers += answers
    agent.prompt()
    steps(agent, count)
    agent.send(TurnEnded())


def recorded(agent, kind="proposed", field="outcome"):
    return [entry.data[field] for entry in agent.journal if entry.kind == kind]
