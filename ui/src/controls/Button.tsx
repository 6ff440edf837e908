import { Check, Copy, type LucideIcon } from "lucide-react";
import { type ComponentProps, type KeyboardEvent, type MouseEvent, useEffect, useState } from "react";
import { reportFailure } from "./Toasts";

/** How long a copy button shows its tick. */
const COPIED_SHOWN_MS = 1500;

export type ButtonProps = ComponentProps<"button"> & {
  icon?: LucideIcon;
  tone?: "plain" | "primary" | "quiet" | "danger";
  /** For a button that people mean to press several times in a row, such as Add item. */
  repeatable?: boolean;
};

/**
 * A button acts once for a double click or a held key. By the second click, another button may have taken the place of
 * the first, and the user has not read it.
 */
export function Button(props: ButtonProps) {
  const { icon: Icon, tone = "plain", className = "", repeatable = false, onClick, children, ...rest } = props;
  const click = (event: MouseEvent<HTMLButtonElement>) => {
    const isRepeat = event.detail > 1;
    if (isRepeat && !repeatable) event.preventDefault();
    else onClick?.(event);
  };
  const ignoreHeldEnter = (event: KeyboardEvent) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  };
  return (
    <button
      type="button"
      className={`button button-${tone} ${className}`}
      onClick={click}
      onKeyDown={ignoreHeldEnter}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { icon: LucideIcon; label: string }) {
  return <Button tone="quiet" className="button-icon" aria-label={label} title={label} {...rest} />;
}

type CopyButtonProps = { text: string | (() => string); label: string; onCopied?: () => void };

/** `text` may be a function, so that a long text is put together only on a click. */
export function CopyButton({ text, label, onCopied }: CopyButtonProps) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), COPIED_SHOWN_MS);
    return () => clearTimeout(timer);
  }, [copied]);
  const copy = () => {
    const content = typeof text === "string" ? text : text();
    navigator.clipboard.writeText(content).then(() => {
      setCopied(true);
      onCopied?.();
    }, reportFailure);
  };
  return <IconButton icon={copied ? Check : Copy} label={copied ? "Copied" : label} onClick={copy} />;
}
