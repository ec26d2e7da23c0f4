import { api, route } from "../host/api";
import type { ReportReply } from "../host/types";
import { Notice } from "../ui/controls";
import { FormDialog } from "../ui/Dialog";
import { useDraft } from "../ui/drafts";
import { TextField } from "../ui/fields";
import { useLoad } from "../ui/hooks";
import { toast } from "../ui/state";

const TITLES = { idea: "Suggest an idea", problem: "Report a problem" };
const LONGEST_ADDRESS = 7500;

export function Feedback({ kind }: { kind: keyof typeof TITLES }) {
  const report = useLoad(() => api<ReportReply>("GET", route`/v1/canvas/feedback?kind=${kind}`));
  const draft = useDraft(`feedback ${kind}`, { title: "", body: report.data?.body ?? "" });
  const { title, body } = draft.values;
  const tracker = report.data?.tracker;

  async function submit() {
    const address = tracker ? new URL(tracker) : null;
    address?.searchParams.set("title", title);
    address?.searchParams.set("body", body);
    if (!address || address.href.length > LONGEST_ADDRESS) {
      await navigator.clipboard.writeText(`# ${title}\n\n${body}`);
      address?.searchParams.delete("body");
      toast(address ? "The report is too long for a link. It is copied: paste it there." : "The report is copied.");
    }
    if (address) open(address, "_blank", "noopener");
  }

  const where = tracker
    ? `It opens at ${tracker}, where you file it.`
    : "No tracker is set in Settings, so it is copied.";
  return (
    <FormDialog
      title={TITLES[kind]}
      action={tracker ? "Open the tracker" : "Copy the report"}
      draft={draft}
      disabled={!report.data}
      submit={submit}
    >
      <Notice tone="bad">{report.error}</Notice>
      <TextField
        label="Title"
        required
        data-first
        spellCheck
        value={title}
        onChange={(title) => draft.change({ title })}
      />
      <TextField
        label="Report"
        rows={16}
        className="mono"
        placeholder="Looking up the versions…"
        disabled={!report.data}
        value={body}
        onChange={(body) => draft.change({ body })}
        hint={report.data && `This is all that it holds. ${where}`}
      />
    </FormDialog>
  );
}
