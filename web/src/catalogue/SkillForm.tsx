import { lookUp, useFolder } from "../dialogs/FolderField";
import { api, route } from "../host/api";
import { shortPath } from "../host/store";
import type { AddedSkillsReply, SkillReply } from "../host/types";
import { FormDialog } from "../ui/Dialog";
import { useDraft } from "../ui/drafts";
import { TextField } from "../ui/fields";
import { openDialog, toast } from "../ui/state";

export async function editSkill(name: string) {
  const skill = (await api<SkillReply[]>("GET", "/v1/skills")).find((one) => one.name === name);
  if (skill) openDialog(<SkillForm skill={skill} />);
}

/** Adds the skills of a folder or a repository, or changes where the given skill is read from. */
export function SkillForm({ skill }: { skill?: SkillReply }) {
  const draft = useDraft(`skill ${skill?.name ?? ""}`, { source: shortPath(skill?.source ?? "") }, { secret: true });
  const typed = draft.values.source;
  const suggestions = useFolder(typed)?.suggestions;
  async function submit(signal: AbortSignal) {
    const source = (await lookUp(typed)).path || typed.trim();
    const [method, path] = skill ? ["PUT", route`/v1/skills/${skill.name}`] : ["POST", "/v1/skills"];
    const { added, gone, problems, notes } = await api<AddedSkillsReply>(method, path, { source }, signal);
    const done = [...notes];
    if (gone.length) done.unshift(`Removed ${gone.join(", ")}, which it no longer has.`);
    if (added.length) done.unshift(`${skill ? "Saved" : "Added"} ${added.join(", ")}.`);
    if (problems.length) throw new Error([...done, ...problems].join("\n"));
    toast(done.join(" ") || "Nothing new was found.");
  }
  return (
    <FormDialog
      title={skill ? `Edit ${skill.name}` : "Add skills"}
      action={skill ? "Save" : "Add"}
      draft={draft}
      submit={submit}
    >
      <TextField
        label="Folder or git URL"
        name="source"
        required
        data-first
        placeholder="~/skills"
        hint={
          skill
            ? "Its arrows stay. Saving fetches a repository again."
            : "A folder with a `SKILL.md`, a folder of such folders, or a repository of them."
        }
        suggestions={suggestions}
        value={typed}
        onChange={(source) => draft.change({ source })}
      />
    </FormDialog>
  );
}
