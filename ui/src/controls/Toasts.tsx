import { CircleAlert, CircleCheck, TriangleAlert, X } from "lucide-react";
import { useEffect, useState } from "react";
import { createPortal } from "react-dom";
import { asDiagnosis, hintOf } from "../api/backend";
import { Store, useStore } from "../api/store";
import { Sentence } from "../text/Sentence";
import { keepAboveDialogs } from "./aboveDialogs";

const ICONS = {
  good: <CircleCheck className="good" />,
  warn: <TriangleAlert className="warn" />,
  bad: <CircleAlert className="bad" />,
};

type Toast = {
  id: number;
  tone: keyof typeof ICONS;
  paragraphs: string[];
  hint: string | null;
  undo?: () => Promise<unknown>;
};

/** More would cover the page. The oldest toast makes room. */
const MAX_TOASTS = 3;
const SUCCESS_SHOWN_MS = 4000;
const UNDO_SHOWN_MS = 20_000;
const NOTES_SHOWN_MS = 45_000;

const toasts = new Store<Toast[]>([]);
let nextId = 0;

function show(toast: Omit<Toast, "id">): number {
  const id = nextId++;
  toasts.update((shown) => [...shown, { ...toast, id }].slice(-MAX_TOASTS));
  if (toast.tone === "good") setTimeout(() => dismiss(id), toast.undo ? UNDO_SHOWN_MS : SUCCESS_SHOWN_MS);
  if (toast.tone === "warn") setTimeout(() => dismiss(id), NOTES_SHOWN_MS);
  return id;
}

function dismiss(id: number): void {
  toasts.update((shown) => shown.filter((toast) => toast.id !== id));
}

/** Says that something was done. With `undo`, the toast has a button that puts things back as they were. */
export function reportDone(message: string, undo?: () => Promise<unknown>): void {
  show({ tone: "good", paragraphs: [message], hint: null, undo });
}

/** Shows what the user still has to do after a change, if anything. Gives the function that dismisses the toast. */
export function reportNotes(notes: string[]): () => void {
  if (notes.length === 0) return () => {};
  const id = show({ tone: "warn", paragraphs: notes.map((note) => `${note.replace(/\.$/, "")}.`), hint: null });
  return () => dismiss(id);
}

/** Shows a failure that has no place of its own on the page. The toast stays until it is dismissed. */
export function reportFailure(error: unknown): void {
  const problem = asDiagnosis(error);
  show({ tone: "bad", paragraphs: [problem.message], hint: hintOf(problem) });
}

function undoToast({ id, undo }: Pick<Toast, "id" | "undo">): void {
  dismiss(id);
  undo?.().catch(reportFailure);
}

/** The Undo buttons that are on screen, for the palette. */
export function useUndoable(): { message: string; undo: () => void }[] {
  const undoable = useStore(toasts).filter(({ undo }) => undo);
  return undoable.map((toast) => ({ message: toast.paragraphs.join(" "), undo: () => undoToast(toast) }));
}

export function Toasts() {
  const [holder] = useState(() => document.createElement("div"));
  useEffect(() => keepAboveDialogs(holder), [holder]);
  return createPortal(
    <div className="toasts" role="status">
      {useStore(toasts).map(({ id, tone, paragraphs, hint, undo }) => (
        <div key={id} className="toast" data-tone={tone}>
          {ICONS[tone]}
          <div className="grow wrap">
            {paragraphs.map((paragraph, index) => (
              <p key={index}>
                <Sentence text={paragraph} />
              </p>
            ))}
            {hint && (
              <p className="faint">
                <Sentence text={hint} />
              </p>
            )}
          </div>
          {undo && (
            <button type="button" className="link" onClick={() => undoToast({ id, undo })}>
              Undo
            </button>
          )}
          <button type="button" className="faint" aria-label="Dismiss" onClick={() => dismiss(id)}>
            <X />
          </button>
        </div>
      ))}
    </div>,
    holder,
  );
}
