import { Bug, Lightbulb } from "lucide-react";
import { Feedback } from "../dialogs/Feedback";
import { api } from "../host/api";
import type { ServersReply } from "../host/types";
import { Section } from "../inspector/parts";
import { Button, Notice } from "../ui/controls";
import { useDraft } from "../ui/drafts";
import { Form, FormFault } from "../ui/Form";
import { Field, Segments, Switch, TextField } from "../ui/fields";
import { useLoad, useTask } from "../ui/hooks";
import { prefer, usePreferences } from "../ui/preferences";
import { attempt, openDialog } from "../ui/state";

const THEMES = { system: "As the system", light: "Light", dark: "Dark" };

export function General() {
  const { theme, notify } = usePreferences();
  const permission = useTask();
  async function setNotify(on: boolean) {
    if (on && (await Notification.requestPermission()) !== "granted")
      throw new Error("The browser blocks notifications from this page. Allow them in its site settings.");
    await prefer({ notify: on });
  }
  return (
    <div className="settings-page">
      <Section title="Appearance">
        <Segments label="Theme" choices={THEMES} value={theme} onChange={(theme) => attempt(prefer({ theme }))} />
      </Section>
      <Section title="Notifications">
        <Field
          label="Notify me when an agent needs me"
          hint="Only while you are in another window or tab. The tab's title always says so."
          inline
        >
          {(control) => <Switch {...control} on={notify} onChange={(on) => permission.run(() => setNotify(on))} />}
        </Field>
        <Notice tone="bad">{permission.error}</Notice>
      </Section>
      <Section title="MCP servers and skills">
        <OptIn />
      </Section>
      <Section title="Feedback">
        <div className="row">
          <Button icon={Lightbulb} onClick={() => openDialog(<Feedback kind="idea" />)}>
            Suggest an idea
          </Button>
          <Button icon={Bug} onClick={() => openDialog(<Feedback kind="problem" />)}>
            Report a problem
          </Button>
        </div>
        <Tracker />
      </Section>
    </div>
  );
}

function OptIn() {
  const gateway = useLoad(() => api<ServersReply>("GET", "/v1/mcp"));
  const task = useTask();
  const hint =
    "Some CLIs list their tools only when they start. This gives each new one a fixed pair of tools, to list and to call, which the model sees even with no arrow.";
  return (
    <>
      <Field label="Keep them live in every CLI" hint={hint} inline>
        {(control) => (
          <Switch
            {...control}
            on={!!gateway.data?.opted_in}
            onChange={(on) => task.run(() => api("PUT", "/v1/mcp/opt-in", { on }).then(gateway.reload))}
          />
        )}
      </Field>
      <Notice tone="bad">{task.error}</Notice>
    </>
  );
}

function Tracker() {
  const saved = useLoad(() => api<string>("GET", "/v1/canvas/feedback/tracker"));
  const draft = useDraft("tracker", { url: saved.data ?? "" });
  const task = useTask();
  const { url } = draft.values;
  async function submit() {
    await api("PUT", "/v1/canvas/feedback/tracker", { url });
    draft.clear();
    saved.reload();
  }
  return (
    <Form className="stack" task={task} submit={submit}>
      <TextField
        label="Tracker"
        name="url"
        placeholder="https://github.com/OWNER/REPO/issues/new"
        hint="Where a report opens. Without one, it is copied."
        value={url}
        onChange={(url) => draft.change({ url })}
      />
      <FormFault />
      {url.trim() !== (saved.data ?? "") && (
        <div className="row">
          <Button type="submit" look="primary" busy={task.busy}>
            Save
          </Button>
        </div>
      )}
    </Form>
  );
}
