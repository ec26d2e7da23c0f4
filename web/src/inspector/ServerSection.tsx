import { LogIn, PlugZap } from "lucide-react";
import { useState } from "react";
import { FolderField, useFolder, useLatestFolder } from "../dialogs/FolderField";
import { api, type Refusal, route } from "../host/api";
import { shortPath } from "../host/store";
import type { ServersReply, ServerTestReply, SignInReply } from "../host/types";
import { Button, Notice } from "../ui/controls";
import { useDraft } from "../ui/drafts";
import { Form, FormFault } from "../ui/Form";
import { TextField } from "../ui/fields";
import { count } from "../ui/format";
import { useLoad, useTask } from "../ui/hooks";
import { useUi } from "../ui/state";
import { Section } from "./parts";

/** What an MCP server's card has beyond a plugin's: a test, and signing in. */
export function ServerSection({ name }: { name: string }) {
  const dialogs = useUi((ui) => ui.dialogs.length); // one that has closed may have edited it
  const { data, reload } = useLoad(() => api<ServersReply>("GET", "/v1/mcp"), String(dialogs));
  const [signIns, setSignIns] = useState(0);
  const server = data?.servers.find((one) => one.name === name);
  if (!server) return null;
  function signedIn() {
    setSignIns(signIns + 1);
    reload();
  }
  return (
    <Section title="Server">
      {/* What an earlier test found no longer holds after an edit or a sign-in. */}
      <Test key={`${dialogs} ${signIns}`} name={name} local={server.local} />
      {!server.local && <SignIn name={name} signedIn={server.oauth && !server.needs_sign_in} done={signedIn} />}
    </Section>
  );
}

function Test({ name, local }: { name: string; local: boolean }) {
  const { values, change } = useDraft(`test ${name}`, { cwd: useLatestFolder() || "~" });
  const [offer, setOffer] = useState<ServerTestReply>();
  const task = useTask();
  const found = useFolder(values.cwd);
  async function test(signal: AbortSignal) {
    setOffer(undefined);
    setOffer(await api<ServerTestReply>("POST", route`/v1/mcp/${name}/test`, values, signal));
  }
  const hint = local
    ? "It is started there, with a new terminal's environment."
    : "Variables are read as a new terminal there has them.";
  return (
    <Form className="stack" task={task} submit={test}>
      <FolderField
        label="Folder to test in"
        name="cwd"
        hint={hint}
        value={values.cwd}
        found={found}
        onChange={(cwd) => change({ cwd })}
      />
      <div className="row">
        <Button type="submit" small icon={PlugZap} busy={task.busy}>
          Test
        </Button>
      </div>
      <FormFault />
      {offer && (
        <Notice tone="good">
          <b>
            {count(offer.tools.length, "tool")}, an estimated {count(offer.tokens, "token")}, in{" "}
            {shortPath(offer.folder)}
          </b>
          <p>{offer.tools.map((tool) => tool.name).join(", ")}</p>
        </Notice>
      )}
      <Notice tone="warn">{offer?.notes.join("\n")}</Notice>
    </Form>
  );
}

function SignIn({ name, signedIn, done }: { name: string; signedIn: boolean; done: () => void }) {
  const [login, setLogin] = useState<string>();
  /** Null until the server turns out to need one. */
  const [client, setClient] = useState<string | null>(null);
  const [starting, waiting] = [useTask(), useTask()];
  const path = route`/v1/mcp/${name}/login`;
  async function begin() {
    const { url } = await api<SignInReply>("POST", path, { client_id: client?.trim() }).catch((refusal: Refusal) => {
      if (refusal.field === "client_id") setClient(client ?? "");
      throw refusal;
    });
    if (!/^https?:\/\//.test(url)) throw new Error("The server's sign-in address is no web address.");
    setLogin(url);
    open(url, "_blank", "noopener");
    waiting.restart((signal) =>
      api("GET", path, undefined, signal)
        .then(done)
        .finally(() => signal.aborted || setLogin(undefined)),
    );
  }
  return (
    <Form className="stack" task={starting} submit={begin}>
      {client !== null && <TextField label="Client ID" name="client_id" value={client} onChange={setClient} />}
      <div className="row">
        <Button type="submit" small icon={LogIn} busy={starting.busy}>
          {signedIn ? "Sign in again" : "Sign in"}
        </Button>
        {login && (
          <a className="link" href={login} target="_blank" rel="noreferrer">
            Open the sign-in page
          </a>
        )}
        {!login && signedIn && <span className="hint">You are signed in.</span>}
      </div>
      <FormFault />
      <Notice tone="bad">{waiting.error}</Notice>
    </Form>
  );
}
