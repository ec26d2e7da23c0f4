"""Claude Code's flags that take values."""

from plugloom.adapters.common.arguments import Grammar

ALLOWING, DENYING = ("--allowedTools", "--allowed-tools"), ("--disallowedTools", "--disallowed-tools")
_ONE = """--model --fallback-model --effort --agent --agents --settings --setting-sources --permission-mode
    --managed-settings
    --permission-prompt-tool --plugin-dir --plugin-url --session-id -n --name --system-prompt --system-prompt-file
    --append-system-prompt --append-system-prompt-file --system-prompt-snapshot --output-format --input-format
    --json-schema --debug-file --max-turns --max-budget-usd --teammate-mode --remote-control-session-name-prefix"""
_OPTIONAL = "-r --resume -d --debug -w --worktree --from-pr --cloud --teleport --remote-control --prompt-suggestions"
_MANY = ("--add-dir", "--mcp-config", "--tools", "--betas", "--file", *ALLOWING, *DENYING)

GRAMMAR = Grammar(one=_ONE.split(), optional=_OPTIONAL.split(), many=_MANY)
