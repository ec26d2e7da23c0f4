"""Where well-known programs take a secret that no name gives away: after a short option, or as a bare word."""

import re
from collections.abc import Iterator
from functools import cache

_UP_TO_OPTION = r" [^\n|;&]{0,200}?(?<= )"
_OPTIONS = r"(?: -[\w=:/.-]{1,200}+){0,8}"
_ARGUMENT = r" [^\s|;&]{1,200}+"
_SECRET_WORD = r"""(?:\\{0,7}["'])?(?P<secret>[^\s"'\\|;&<>`-][^\s"'`]*+)"""
_SECRET_OF_OPTION = r"""(?:\\{0,7}["'])?(?P<secret>[^\s"'\\][^\s"']*+)"""
_LIKE_A_TOKEN = r"""(?=[\\"']{0,8}(?=[\w.+/-]{8})[\w.+/-]{0,200}\d)"""  # so not as in "vault login failed"

_SECRET_OPTIONS = {
    "-p": r"mysql\w{0,10}|mariadb(?:-\w{1,10})?|7z[az]?|(?:un)?rar",  # with a space, the next word is no password
    "-p ?": r"sshpass(?! -[def])|mongo(?:sh|dump|restore|export|import)?|twine upload|cqlsh|cypher-shell"
    r"|(?:docker|podman|nerdctl|buildah|skopeo|oras|registry|crane auth|az|oc|cf) login",
    "-P ?": r"sqlcmd|bcp|mosquitto_[ps]ub|(?:un)?zip|ipmitool|security import",
    "-[NP] ": r"ssh-keygen",
    "-a ": r"(?:redis|valkey)-cli",
    "-w ": r"ldap(?:search|add|modify|delete|passwd|whoami)|security add-\w{1,10}-password",
    "-[kK] ": r"openssl (?:enc|aes[\w-]{0,10})|nuget push",
    "-t ": r"doctl|vercel|influx",
    "-pass(?:in|out|word)? pass:": r"openssl",
    "-(?:src|dest)?(?:store|key)pass ": r"keytool|jarsigner",
    r"-U ?[\w.@/\\-]{1,100}%": r"smbclient|rpcclient",
    r"(?:-a|--auth)[ =][\w.@-]{1,100}:": r"https?|xh",
    "(?:-b|--body)[ =]": r"gh secret set",
}
"""For each option that a secret follows, the commands in which it does."""
_BEFORE_A_TOKEN = (
    r"(?:vault|bao) (?:login|unwrap|operator unseal|token (?:lookup|renew|revoke))",
    r"(?:cargo|wandb) login",
    r"ngrok (?:config add-)?(?:authtoken|api-key)",
    r"(?:poetry|composer) config(?: -g| --global)? (?:pypi-token|github-oauth|gitlab-token)\.[\w.-]{1,100}",
    r"nuget setApiKey",
)
_BEFORE_A_PASSWORD = (
    rf"(?:htpasswd(?= -[A-Za-z]{{0,5}}b)|mosquitto_passwd(?= -b| -c -b)){_OPTIONS}(?:{_ARGUMENT}){{1,2}}",
    rf"(?:rabbitmqctl (?:add_user|change_password)|user-secrets set|cf auth){_ARGUMENT}",
    rf"(?:poetry|composer) config(?: -g| --global)? http-basic\.[\w.-]{{1,100}}{_ARGUMENT}",
    rf"mc alias set(?:{_ARGUMENT}){{3}}",
    rf"(?:mysqladmin|nmcli){_UP_TO_OPTION}password",
    rf"redis-cli{_UP_TO_OPTION}(?:AUTH|auth|requirepass)",
    r"openssl passwd(?: -(?:\d|apr1))",
)
_READS_A_SECRET = r"--(?:password-stdin|with-token)|sudo -k?S|chpasswd|gh secret set|(?:vault|cargo) login"

_PLACES = [
    *((commands, _UP_TO_OPTION + option + _SECRET_OF_OPTION) for option, commands in _SECRET_OPTIONS.items()),
    ("|".join(_BEFORE_A_TOKEN), f"{_OPTIONS} {_LIKE_A_TOKEN}{_SECRET_WORD}"),
    ("|".join(_BEFORE_A_PASSWORD), f" {_SECRET_WORD}"),
    ("echo", rf""" (?:-n )?["']?(?P<secret>[^\s"'|]{{1,500}}+)["']? ?\|[^\n|;&]{{0,200}}?(?:{_READS_A_SECRET})"""),
]
"""Commands, and what follows them up to the end of the secret."""


def secret_arguments(text: str) -> Iterator[re.Match[str]]:
    """Each match has a group `secret`. One search finds the commands, as a search for each place is slow."""
    any_command, places = _patterns()
    for command in any_command.finditer(text):
        yield from filter(None, (place.match(text, command.start()) for place in places))


@cache
def _patterns() -> tuple[re.Pattern[str], list[re.Pattern[str]]]:
    every = "|".join(commands for commands, _ in _PLACES)
    no_container = "(?<!--name[ =])"  # as in `docker run --name mongo -p 27017:27017`
    any_command = re.compile(rf"\b(?=[\w-]{{2,20}}+ ){no_container}(?=(?:{every}) )")
    return any_command, [re.compile(f"(?:{commands}){rest}") for commands, rest in _PLACES]
