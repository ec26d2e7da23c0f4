import { LogIn, PlugZap } from "lucide-react";
import { useState } from "react";
import { recentFolders } from "../dialogs/FolderField";
import { api, route } from "../host/api";
import type { ServersReply, ServerTestReply, SignInReply } from "../host/types";
import { Button, Notice } from "../ui/controls";
import { count } from "../ui/format";
import { useLoad, useTask } from "../ui/hooks";
import { Section } from "./parts";

/** What an MCP server's card has beyond a plugin's: a test, and signing in. */
export function ServerSection({ name }: { name: string }) {
  const server = useLoad(() => api<ServersReply>("GET", "/v1/mcp")).data?.servers.find((one) => one.name === name);
  const [offer, setOffer] = useState<ServerTestReply>();
  const [login, setLogin] = useState<string>();
  const [testing, signing] = [useTask(), useTask()];
  async function test() {
    setOffer(undefined);
    setOffer(await api<ServerTestReply>("POST", route`/v1/mcp/${name}/test`, { cwd: recentFolders()[0] }));
  }
  async function signIn() {
    const { url } = await api<SignInReply>("POST", route`/v1/mcp/${name}/login`);
    if (!/^https?:\/\//.test(url)) throw new Error("The server's sign-in address is no web address.");
    setLogin(url);
    open(url, "_blank", "noopener");
  }
  if (!server) return null;
  return (
    <Section title="Server">
      <div className="row">
        <Button small icon={PlugZap} busy={testing.busy} onClick={() => testing.run(test)}>
          Test
        </Button>
        {!server.local && (
          <Button small icon={LogIn} busy={signing.busy} onClick={() => signing.run(signIn)}>
            Sign in
          </Button>
        )}
        {login && (
          <a className="link" href={login} target="_blank" rel="noreferrer">
            Open the sign-in page
          </a>
        )}
      </div>
      <Notice tone="bad">{testing.error || signing.error}</Notice>
      {offer && (
        <Notice tone="good">
          <b>
            {count(offer.tools.length, "tool")}, an estimated {count(offer.tokens, "token")}
          </b>
          <p>{offer.tools.map((tool) => tool.name).join(", ")}</p>
        </Notice>
      )}
    </Section>
  );
}
