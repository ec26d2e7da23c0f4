import { useState } from "react";
import type { FileDiff } from "../host/types";
import { sentenceCase } from "../ui/format";
import { Patch } from "../ui/Patch";

/** Files past these limits are drawn only when they are unfolded. */
const OPEN_FILES = 20;
const OPEN_CHARACTERS = 20_000;
const PLANNED = { added: "Restore", changed: "Change", deleted: "Delete", renamed: "Rename" };

/** `planned` is for what an undo or a redo would write. */
export function Files({ files, planned }: { files: FileDiff[]; planned?: boolean }) {
  return files.map((file, index) => (
    <File
      key={`${file.path} ${index}`}
      file={file}
      verb={planned ? PLANNED[file.kind] : sentenceCase(file.kind)}
      unfolded={index < OPEN_FILES && (file.patch ?? "").length < OPEN_CHARACTERS}
    />
  ));
}

function File({ file, verb, unfolded }: { file: FileDiff; verb: string; unfolded: boolean }) {
  const [open, setOpen] = useState(unfolded);
  return (
    <details className="file" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span className="row">
          <code className="grow">{[file.old_path, file.path].filter(Boolean).join(" → ")}</code>
          <span className="tag">{verb}</span>
          <Counts files={[file]} />
        </span>
      </summary>
      {file.note && <p className="hint">{sentenceCase(file.note)}</p>}
      {file.doubt && <p className="hint">It may have been changed by {file.doubt}.</p>}
      {open && file.patch && <Patch text={file.patch} />}
    </details>
  );
}

export function Counts({ files }: { files: FileDiff[] }) {
  const total = (side: "added" | "removed") => files.reduce((sum, file) => sum + (file[side] ?? 0), 0);
  return (
    <span className="counts mono">
      <span>+{total("added")}</span> <span>−{total("removed")}</span>
    </span>
  );
}
