"""Keep the provider's key out of the agent's shell, in a CLI that has no setting for that.

Each function returns the changes to the CLI's environment. The shell itself gets the person's own values back.
"""

import shlex
from pathlib import Path

from plugloom.adapters.common.base import Launch


def hiding_at_startup(launch: Launch, key_var: str) -> dict[str, str | None]:
    """For a CLI that picks bash or zsh by itself. Each can be made to read a file of ours before it runs a command."""
    own_bash, own_zsh = launch.env.get("BASH_ENV"), launch.env.get("ZDOTDIR")
    # Only with -c: the CLI may itself be started by a script, such as a version manager's, which must pass the key on.
    for_bash = f"""
        case $- in *c*) unset {key_var}; {_restoring("BASH_ENV", own_bash)} ;; esac
        {_reading(shlex.quote(own_bash or ""))}
    """
    for_zsh = f"""
        [ -z "$ZSH_EXECUTION_STRING" ] || unset {key_var}
        {_restoring("ZDOTDIR", own_zsh)}
        {_reading('"${ZDOTDIR:-$HOME}/.zshenv"')}
    """
    env: dict[str, str | None] = {
        "BASH_ENV": str(launch.write("hide-key/bash_env", for_bash)),
        "ZDOTDIR": str(launch.write("hide-key/.zshenv", for_zsh).parent),
    }
    if launch.env.get("SHLVL", "0") == "0":
        # An outermost bash whose input is a socket, as under Node.js, takes itself for sshd's and skips BASH_ENV.
        env["SHLVL"] = "1"
    return env


def hiding_in_own_shell(launch: Launch, key_var: str, usual: str = "/bin/sh") -> dict[str, str | None]:
    """For a CLI that runs the program in SHELL, or `usual` if that is unset."""
    shell = launch.env.get("SHELL") or usual
    script = f'#!/bin/sh\nunset {key_var}\nexport SHELL={shlex.quote(shell)}\nexec "$SHELL" "$@"\n'
    wrapper = launch.write(f"hide-key/{Path(shell).name}", script)  # CLIs tell shells apart by their names
    wrapper.chmod(0o700)
    return {"SHELL": str(wrapper)}


def _restoring(variable: str, own: str | None) -> str:
    return f"{variable}={shlex.quote(own)}" if own else f"unset {variable}"


def _reading(file: str) -> str:
    return f"[ ! -r {file} ] || . {file}"
