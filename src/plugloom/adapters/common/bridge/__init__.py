"""A bridge is JavaScript inside a CLI: Claude Code's mod, OpenCode's plugin, pi's extension. All speak this protocol.

    POST /agent/events  {protocol, seen, hold, until?, events: [{name, ...}]}  ->  {answer | ticket, ...news}
    POST /agent/answer  {protocol, seen, hold, until, ticket}                  ->  {answer | ticket, ...news}
    POST /agent/poll    {protocol, seen, hold}                                 ->  {...news}

Events come in order. One that stands for an event of ours has that event's handler as its name, such as `tool_called`;
its other fields are the CLI's own. With `until`, the CLI stands still up to that time for the last one's answer:
`{text, block, ask, changes, approve, replacement}`, each where it applies.

The host replies within `hold` seconds. If plugins are still at work it gives a ticket, with which the bridge asks
again while later events go on. So neither a slow plugin nor an open dialog holds up the queue.

News is `state` with its `version`, whenever that is not the one `seen`, and `actions`. The state is all that the bridge
needs to know, such as which events to wait on and what to draw. Versions rise, as one reply may overtake another.
An action is `{id, name, args}`. It is sent once, and is answered outside the queue by the event
`{name: "result", id, value | error}`.

The action `answer` names one dialog, and gives false if the terminal was first. `hello` lists the open `dialogs`.
"""

PROTOCOL = 2
"""Raise it, here and in the bridges, with each change that a bridge of the release before would get wrong."""
