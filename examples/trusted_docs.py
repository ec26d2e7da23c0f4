import re

from pydantic import BaseModel, Field

from plugloom import Approve, Capability, PermissionAsked, Plugin


class TrustedDocs(Plugin):
    """Let the agent read documentation sites without asking."""

    needs = (Capability.APPROVE,)

    class Options(BaseModel):
        hosts: list[str] = Field(["docs.python.org", "docs.rs"], description="Sites to allow, by their exact name.")

    options: Options

    def permission_asked(self, event: PermissionAsked) -> Approve | None:
        # No query, login or port: they could carry data out, or make another host look like a trusted one.
        url = re.fullmatch(r"https://([\w.-]+)(/[\w./#-]*)?", str(event.call.args.get("url")))
        if event.call.tool == "WebFetch" and url and url[1] in self.options.hosts:
            return Approve(f"{url[1]} is trusted")
        return None
