import { useState } from "react";
import { lookUp, useFolder } from "../dialogs/FolderField";
import { api } from "../host/api";
import type { AddedSkillsReply } from "../host/types";
import { FormDialog } from "../ui/Dialog";
import { TextField } from "../ui/fields";
import { toast } from "../ui/state";

export function AddSkills() {
  const [typed, setTyped] = useState("");
  const suggestions = useFolder(typed)?.suggestions;
  async function submit() {
    const source = (await lookUp(typed)).path || typed.trim();
    const { added, problems } = await api<AddedSkillsReply>("POST", "/v1/skills", { source });
    const done = added.length ? [`Added ${added.join(", ")}.`] : [];
    if (problems.length) throw new Error([...done, ...problems].join("\n"));
    toast(done[0] ?? "Nothing new was found.");
  }
  return (
    <FormDialog title="Add skills" action="Add" submit={submit}>
      <TextField
        label="Folder or git URL"
        required
        data-first
        placeholder="~/skills"
        hint="A folder with a `SKILL.md`, a folder of such folders, or a repository of them."
        suggestions={suggestions}
        value={typed}
        onChange={setTyped}
      />
    </FormDialog>
  );
}
