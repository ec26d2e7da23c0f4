import { autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Text } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { type RefObject, useEffect, useEffectEvent, useRef } from "react";
import { NONCE } from "../../ui/nonce";
import { narrowPastes, takeIn } from "./changes";
import { completeFromSchema } from "./completion";

/** Lines and columns count from 1, in characters. */
export type Problem = {
  kind: string;
  error: boolean;
  message: string;
  fix: string;
  line: number;
  column: number;
  end_line: number | null;
  end_column: number | null;
};

const COLORS = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--blue)" },
  { tag: tags.string, color: "var(--green)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--magenta)" },
]);

export const describe = ({ kind, message, fix }: Problem) => `${kind}: ${message}. ${fix}`.trim();

function offsetOf(doc: Text, line: number, column: number) {
  const { from, text } = doc.line(Math.min(Math.max(line, 1), doc.lines));
  return from + [...text].slice(0, column - 1).join("").length;
}

export function goTo(view: EditorView, { line, column }: Problem) {
  view.dispatch({ selection: { anchor: offsetOf(view.state.doc, line, column) }, scrollIntoView: true });
  view.focus();
}

function diagnostic(doc: Text, problem: Problem): Diagnostic {
  const from = offsetOf(doc, problem.line, problem.column);
  const to = offsetOf(doc, problem.end_line ?? problem.line, problem.end_column ?? problem.column + 1);
  return { from, to: Math.max(from, to), severity: problem.error ? "error" : "warning", message: describe(problem) };
}

type Props = {
  handle: RefObject<EditorView | null>;
  text: string;
  isJson: boolean;
  readOnly: boolean;
  /** Undefined while they are being worked out for this text. */
  problems?: Problem[];
  onChange: (text: string) => void;
  onSave: () => void;
};

export function Editor({ handle, text, isJson, readOnly, problems, onChange, onSave }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const changed = useEffectEvent(onChange);
  const save = useEffectEvent(onSave);
  const firstText = useEffectEvent(() => text);

  useEffect(() => {
    const saveKey = {
      key: "Mod-s",
      run() {
        save();
        return true;
      },
    };
    const view = new EditorView({
      parent: frame.current ?? undefined,
      doc: firstText(),
      extensions: [
        EditorView.cspNonce.of(NONCE),
        EditorView.contentAttributes.of({ "aria-label": "Rules", tabindex: "0" }),
        EditorView.lineWrapping,
        EditorView.updateListener.of((update) => update.docChanged && changed(update.state.doc.toString())),
        EditorState.readOnly.of(readOnly),
        lineNumbers(),
        history(),
        narrowPastes,
        keymap.of([saveKey, ...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap]),
        isJson ? [json(), syntaxHighlighting(COLORS), indentOnInput(), bracketMatching(), closeBrackets()] : [],
        isJson ? autocompletion({ override: [completeFromSchema], icons: false }) : [],
      ],
    });
    handle.current = view;
    return () => view.destroy();
  }, [handle, isJson, readOnly]);

  useEffect(() => {
    const view = handle.current;
    if (view && view.state.doc.toString() !== text) takeIn(view, text);
  }, [handle, text]);

  useEffect(() => {
    const view = handle.current;
    if (view && problems)
      view.dispatch(
        setDiagnostics(
          view.state,
          problems.map((one) => diagnostic(view.state.doc, one)),
        ),
      );
  }, [handle, problems]);

  return <div ref={frame} className="editor" />;
}
