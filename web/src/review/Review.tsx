import { ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import { api, route } from "../host/api";
import { projectName, shortPath, useBoard } from "../host/store";
import type { ProjectFileReply } from "../host/types";
import { rulesAction } from "../settings/rules/drafts";
import { openSettings } from "../settings/Settings";
import { Blank, Button, Notice } from "../ui/controls";
import { useLoad, useTask } from "../ui/hooks";
import { CardMark } from "../ui/marks";
import { type HeldChange, refreshWaiting, useWaiting } from "./waiting";

const REFRESH_MS = 3000;

/** What only the person may allow: a project's own arrows, and the loosening of a rule that blocks. */
export function Review() {
  const { projects, held, error } = useWaiting();
  useLoad(refreshWaiting, "", { every: REFRESH_MS });
  return (
    <main className="page" aria-label="Review">
      <div className="settings-page">
        <Notice tone="bad">{error}</Notice>
        {!error && !projects.length && !held.length && (
          <Blank icon={ShieldCheck} title="Nothing waits for you">
            A project that asks for arrows appears here, and so does a change to a rule that blocks.
          </Blank>
        )}
        {projects.map((project) => (
          <Project key={`${project.file} ${project.digest}`} {...project} />
        ))}
        {held.map((change) => (
          <Held key={change.path} {...change} />
        ))}
      </div>
    </main>
  );
}

function Project({ project, folder, file, digest, arrows, notices }: ProjectFileReply) {
  const name = useBoard((board) => projectName(board, project));
  const cards = useBoard((board) => board.cards);
  const trust = () => api("PUT", route`/v1/trust?folder=${folder}`, { digest });
  return (
    <Decision title={`${name} asks for arrows`} path={file} action="Trust this file" decide={trust}>
      <div className="list">
        {arrows.map(({ card, options }) => (
          <div key={card} className="list-row">
            <CardMark name={card} />
            <div className="titles">
              <b>{cards[card]?.title ?? card}</b>
              <span>
                {Object.entries(options)
                  .map(([option, value]) => `${option}: ${value}`)
                  .join(", ") || cards[card]?.summary}
              </span>
            </div>
          </div>
        ))}
      </div>
      <Notice tone="info">{notices.join("\n")}</Notice>
      <p className="muted">Its agents get them once you trust the file. If it changes, you are asked again.</p>
    </Decision>
  );
}

function Held({ path, rules }: HeldChange) {
  return (
    <Decision
      title="Rules that block were changed or removed"
      path={path}
      action="Accept the change"
      decide={() => rulesAction("accept", { path })}
      extra={<Button onClick={() => openSettings("rules", path)}>Open the file</Button>}
    >
      <p>
        These stay in force as they were until you accept the change: <b>{rules.join(", ")}</b>.
      </p>
      <p className="muted">If you did not make it, put the rules back in the file.</p>
    </Decision>
  );
}

type Props = {
  title: string;
  path: string;
  action: string;
  decide: () => Promise<unknown>;
  extra?: ReactNode;
  children: ReactNode;
};

function Decision({ title, path, action, decide, extra, children }: Props) {
  const task = useTask();
  return (
    <section className="decision stack" aria-label={title}>
      <div>
        <h2>{title}</h2>
        <code className="muted">{shortPath(path)}</code>
      </div>
      {children}
      <Notice tone="bad">{task.error}</Notice>
      <div className="row">
        <Button look="primary" busy={task.busy} onClick={() => task.run(() => decide().finally(refreshWaiting))}>
          {action}
        </Button>
        {extra}
      </div>
    </section>
  );
}
