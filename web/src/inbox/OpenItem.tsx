import { ChevronLeft, Folder, GitBranch } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { showChanges } from "../changes/chosen";
import { answer } from "../host/actions";
import { shortPath, useBoard } from "../host/store";
import { Button, Notice } from "../ui/controls";
import { TextField } from "../ui/fields";
import { sentenceCase } from "../ui/format";
import { useTask } from "../ui/hooks";
import { isPlainKey } from "../ui/keys";
import { Patch } from "../ui/Patch";
import { Elapsed } from "../ui/View";
import { holdsUp, type Item, KINDS, useOpened, whoAsks } from "./items";
import { NO_PICK, Question, wordsOf } from "./Question";
import { Steering } from "./Steering";

/** A click or a key that comes sooner than this after an item opens was not meant for it. */
const UNREAD_MS = 500;
const KEYS: Record<string, string> = { y: "yes", n: "no", s: "seen" };

const close = () => useOpened.setState({ item: undefined });

export function OpenItem({ opened }: { opened: Item }) {
  const live = useBoard((board) => board.inbox[opened.id]);
  const item = live ?? opened;
  const agent = useBoard((board) => board.agents[item.agent_id]);
  const article = useRef<HTMLElement>(null);
  useEffect(() => article.current?.focus(), []);

  function onKeyDown(event: KeyboardEvent) {
    if (!isPlainKey(event.nativeEvent) || event.repeat) return;
    if (event.key === "Escape") return close();
    const button = article.current?.querySelector<HTMLElement>(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
    if (!button) return;
    // The end of a command may be the part that matters, so a yes first brings it into view.
    const isBelow = button.getBoundingClientRect().top > innerHeight;
    if (event.key === "y" && isBelow) button.scrollIntoView({ block: "end" });
    else button.click();
  }

  return (
    <article ref={article} className="stack item" tabIndex={-1} aria-label="Open item" onKeyDown={onKeyDown}>
      <header className="stack">
        <div className="row">
          <Button small icon={ChevronLeft} className="button back" onClick={close}>
            Back
          </Button>
          <h2 className="grow">{whoAsks(item)}</h2>
          <span className="tag" data-urgent={!!live && holdsUp(item)}>
            {KINDS[item.kind]}
          </span>
          <span className="hint">{live ? <Elapsed since={item.since} /> : "closed"}</span>
        </div>
        <p className="place muted">
          <Folder /> {shortPath(item.folder)} {item.branch && <GitBranch />} {item.branch}
        </p>
      </header>
      <Detail item={item} />
      <Answers item={item} isOpen={!!live} />
      {agent && (
        <footer className="row wrap">
          {agent.status !== "ended" && <Steering agent={agent} />}
          <Button small onClick={() => showChanges(agent.id)}>
            Show its changes
          </Button>
        </footer>
      )}
    </article>
  );
}

function Detail({ item: { text, detail, form, questions } }: { item: Item }) {
  if (questions.length) return null;
  if (form === "command") return <pre className="whole">{detail}</pre>;
  return (
    <>
      {!detail.startsWith(text) && <p>{text}</p>}
      {form === "diff" && <Patch text={detail} />}
      {form === "text" && detail && <p className="whole well">{detail}</p>}
    </>
  );
}

function Answers({ item, isOpen }: { item: Item; isOpen: boolean }) {
  const [picks, setPicks] = useState(() => item.questions.map(() => NO_PICK));
  const [message, setMessage] = useState("");
  const [given, setGiven] = useState("");
  const [isRead, setIsRead] = useState(false);
  const task = useTask();
  useEffect(() => {
    const timer = setTimeout(setIsRead, UNREAD_MS, true);
    return () => clearTimeout(timer);
  }, []);

  function send(choices: string[] | string[][]) {
    document.querySelector<HTMLElement>(".item")?.focus({ preventScroll: true }); // the button is about to be disabled
    task.run(async () => {
      await answer(item.id, choices, message);
      setGiven(choices.flat().join(", "));
    });
  }

  const locked = !isOpen || !isRead || task.busy || !!given || !!item.elsewhere;
  const words = picks.map(wordsOf);
  return (
    <>
      {item.questions.map((question, index) => (
        <Question
          key={index}
          question={question}
          disabled={!isOpen || !!item.elsewhere}
          pick={picks[index] ?? NO_PICK}
          onChange={(pick) => setPicks(picks.with(index, pick))}
        />
      ))}
      {holdsUp(item) && !item.elsewhere && (
        <TextField label="Message for the model (optional)" value={message} onChange={setMessage} readOnly={!isOpen} />
      )}
      {!item.elsewhere && (
        <div className="row wrap answers">
          {words.length > 0 && (
            <Button look="primary" disabled={locked || words.some((one) => !one.length)} onClick={() => send(words)}>
              Answer
            </Button>
          )}
          {item.choices.map((choice) => (
            <Choice key={choice} choice={choice} disabled={locked} onClick={() => send([choice])} />
          ))}
        </div>
      )}
      <Notice tone="warn">{isOpen && item.elsewhere}</Notice>
      <Notice tone="bad">{task.error}</Notice>
      <Notice tone="good">{given && `You answered: ${given}. Press \`j\` for the next item.`}</Notice>
      <Notice tone="info">
        {!isOpen && !given && !task.busy && !task.error && "This has closed, or was answered elsewhere."}
      </Notice>
    </>
  );
}

function Choice({ choice, ...rest }: { choice: string; disabled: boolean; onClick: () => void }) {
  const key = Object.keys(KEYS).find((letter) => KEYS[letter] === choice);
  return (
    <Button look={choice === "yes" ? "primary" : undefined} aria-keyshortcuts={key} {...rest}>
      {sentenceCase(choice)}
      {key && <kbd aria-hidden>{key}</kbd>}
    </Button>
  );
}
