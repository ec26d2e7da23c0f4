import { useState } from "react";
import { Dialog } from "../ui/Dialog";
import { openDialog } from "../ui/state";
import { Tabs } from "../ui/Tabs";
import { General } from "./General";
import { Providers } from "./Providers";
import { Rules } from "./rules/Rules";

const PAGES = { general: "General", providers: "Providers", rules: "Reminder rules" };
type Page = keyof typeof PAGES;

/** `file` is the rules file to begin with. */
export const openSettings = (page: Page, file?: string) => openDialog(<Settings first={page} file={file} />);

function Settings({ first, file }: { first: Page; file?: string }) {
  const [page, setPage] = useState(first);
  return (
    <Dialog title="Settings" size="full">
      <Tabs label="Settings" choices={PAGES} value={page} onChange={setPage}>
        {page === "general" && <General />}
        {page === "providers" && <Providers />}
        {page === "rules" && <Rules first={file} />}
      </Tabs>
    </Dialog>
  );
}
