/** The small parts that every screen is made of. */

import {
  Check,
  CircleAlert,
  CircleCheck,
  Copy,
  Info,
  LoaderCircle,
  type LucideIcon,
  TriangleAlert,
} from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import { attempt } from "./state";

type ButtonProps = ComponentProps<"button"> & {
  look?: "primary" | "danger" | "quiet";
  icon?: LucideIcon;
  busy?: boolean;
  small?: boolean;
};

export function Button({ look, icon: Icon, busy, small, children, ...rest }: ButtonProps) {
  return (
    <button type="button" className="button" data-look={look} data-small={small} aria-busy={busy} {...rest}>
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({
  icon: Icon,
  label,
  ...rest
}: ComponentProps<"button"> & { icon: LucideIcon; label: string }) {
  return (
    <button type="button" className="icon-button" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}

const NOTICE_ICONS = { bad: CircleAlert, warn: TriangleAlert, good: CircleCheck, info: Info };

/** Draws nothing without children, so an empty error can be passed as it is. */
export function Notice({ tone, children }: { tone: keyof typeof NOTICE_ICONS; children: ReactNode }) {
  const Icon = NOTICE_ICONS[tone];
  if (!children) return null;
  return (
    <div className="notice" data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div>{typeof children === "string" ? <Prose text={children} /> : children}</div>
    </div>
  );
}

export function Blank({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children: ReactNode }) {
  return (
    <div className="blank">
      <Icon />
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

/** The host's sentences put commands between backticks. Nothing else in them is markup. */
export function Prose({ text }: { text: string }) {
  return text.split(/`([^`\n]+)`/).map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece));
}

export function Command({ text }: { text: string }) {
  const [copied, setCopied] = useState(false);
  async function copy() {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return (
    <div className="command">
      <code>{text}</code>
      <IconButton
        icon={copied ? Check : Copy}
        label={copied ? "Copied" : "Copy the command"}
        onClick={() => attempt(copy())}
      />
    </div>
  );
}
