import { lazy, Suspense, useState } from "react";
import { Dialog } from "../ui/Dialog";
import { openDialog } from "../ui/state";
import { Tabs } from "../ui/Tabs";
import { General } from "./General";
import { Providers } from "./Providers";

const Rules = lazy(() => import("./rules/Rules"));
const PAGES = { general: "General", providers: "Providers", rules: "Reminder rules" };
type Page = keyof typeof PAGES;

export const openSettings = (page: Page) => openDialog(<Settings first={page} />);

function Settings({ first }: { first: Page }) {
  const [page, setPage] = useState(first);
  return (
    <Dialog title="Settings" size="full">
      <Tabs label="Settings" choices={PAGES} value={page} onChange={setPage}>
        {page === "general" && <General />}
        {page === "providers" && <Providers />}
        <Suspense>{page === "rules" && <Rules />}</Suspense>
      </Tabs>
    </Dialog>
  );
}
