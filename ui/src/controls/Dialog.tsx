import { X } from "lucide-react";
import { type ComponentProps, type KeyboardEvent, type ReactNode, useLayoutEffect, useRef } from "react";
import type { Diagnosis } from "../api/generated";
import { Store, useStore } from "../api/store";
import { Button, IconButton } from "./Button";
import { ErrorBoundary } from "./ErrorBoundary";
import { Problem } from "./Problem";
import { ignoreSecondPress, wasLastPressEnter } from "./secondPress";
import { useUnsavedWork } from "./unsavedWork";

const openDialogs = new Store<{ id: number; content: ReactNode; close: () => void }[]>([]);
let nextId = 0;

/** Shows a dialog above any that are open. `render` gets the function that closes the dialog. */
export function openDialog(render: (close: () => void) => ReactNode): void {
  const id = nextId++;
  const close = () => openDialogs.update((dialogs) => dialogs.filter((dialog) => dialog.id !== id));
  const content = render(close);
  openDialogs.update((dialogs) => [...dialogs, { id, content, close }]);
}

export function OpenDialogs() {
  return useStore(openDialogs).map(({ id, content, close }) => (
    <DialogBoundary key={id} onClose={close}>
      {content}
    </DialogBoundary>
  ));
}

/** If a dialog throws while it is drawn, this shows the error in a dialog that the user can close. */
export function DialogBoundary({ onClose, children }: { onClose: () => void; children: ReactNode }) {
  const fallback = (problem: Diagnosis) => (
    <Dialog title="Something went wrong" onClose={onClose} footer={<Button onClick={onClose}>Close</Button>}>
      <Problem problem={problem} />
    </Dialog>
  );
  return <ErrorBoundary fallback={fallback}>{children}</ErrorBoundary>;
}

export function isDialogOpen(): boolean {
  return document.querySelector("dialog[open]") !== null;
}

/**
 * A modal with no header or footer. The focus goes to the element marked `data-autofocus`, and returns when the modal
 * closes. Without that mark the focus goes to the dialog's body, where the arrows scroll and a stray key does nothing.
 */
export function Modal({ onClose, ...rest }: Omit<ComponentProps<"dialog">, "onClose"> & { onClose: () => void }) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    if (!dialog) return;
    dialog.showModal();
    // WebKit types wherever the caret is, even into an editor that lies behind a modal and has lost the focus.
    const caret = getSelection()?.anchorNode;
    if (caret && !dialog.contains(caret)) getSelection()?.removeAllRanges();
    const marked = dialog.querySelector<HTMLElement>("[data-autofocus]");
    const toFocus = marked ?? dialog.querySelector<HTMLElement>(".dialog-body");
    toFocus?.focus();
    return () => {
      dialog.close();
      if (wasLastPressEnter()) ignoreSecondPress();
    };
  }, []);
  return (
    <dialog
      ref={ref}
      // A browser lets a page refuse `cancel` only once, so Escape is taken as a key.
      onKeyDown={(event) => {
        const isInThisDialog = (event.target as Element).closest("dialog") === ref.current;
        if (event.key !== "Escape" || event.defaultPrevented || !isInThisDialog) return;
        event.preventDefault();
        if (!event.repeat && !event.nativeEvent.isComposing) onClose();
      }}
      onClose={(event) => {
        if (event.target === ref.current) onClose();
      }}
      {...rest}
    />
  );
}

type DialogProps = {
  title: string;
  size?: "small" | "medium" | "large";
  onClose: () => void;
  /** Run by a submit button in the footer, and by Ctrl or ⌘ with Enter. */
  onSubmit?: () => void;
  /** Whether the user has typed something that closing would drop. Escape and the cross then ask first. */
  hasUnsavedWork?: boolean;
  footer: ReactNode;
  children: ReactNode;
};

export function Dialog(props: DialogProps) {
  const { title, size = "medium", onClose, onSubmit, hasUnsavedWork = false, footer, children } = props;
  useUnsavedWork(hasUnsavedWork ? `What you typed under “${title}”` : null);
  const closeAfterAsking = async () => {
    const question = { title: "Discard what you typed?", body: "It has not been saved.", verb: "Discard" };
    if (!hasUnsavedWork || (await confirm({ ...question, refusal: "Keep editing" }))) onClose();
  };
  return (
    <Modal className={`dialog dialog-${size}`} aria-label={title} onClose={() => void closeAfterAsking()}>
      <form
        noValidate
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit?.();
        }}
        onKeyDown={submitOnModEnter}
      >
        <header className="row">
          <h2 className="grow clip">{title}</h2>
          <IconButton icon={X} label="Close" onClick={() => void closeAfterAsking()} />
        </header>
        <div className="dialog-body stack" tabIndex={size === "large" ? 0 : -1}>
          {children}
        </div>
        <footer className="row">{footer}</footer>
      </form>
    </Modal>
  );
}

/** Clicks the submit button in place of submitting the form, so that a disabled button also disables the keys. */
function submitOnModEnter(event: KeyboardEvent<HTMLFormElement>): void {
  if (event.key !== "Enter" || !(event.metaKey || event.ctrlKey)) return;
  event.preventDefault();
  if (!event.repeat) event.currentTarget.querySelector<HTMLElement>("[type=submit]")?.click();
}

type CancelOrSubmitProps = { onCancel: () => void; ready: boolean; children: ReactNode };

/** The usual end of a footer: Cancel, and the button that submits once the dialog is `ready`. */
export function CancelOrSubmit({ onCancel, ready, children }: CancelOrSubmitProps) {
  return (
    <>
      <Button onClick={onCancel}>Cancel</Button>
      <Button type="submit" tone="primary" disabled={!ready}>
        {children}
      </Button>
    </>
  );
}

type Confirmation = { title: string; body: ReactNode; verb: string; refusal?: string };

/** Asks before something that cannot be undone. No shortcut says yes, so a key pressed twice confirms nothing. */
export function confirm({ title, body, verb, refusal = "Cancel" }: Confirmation): Promise<boolean> {
  return new Promise((resolve) =>
    openDialog((close) => {
      const answer = (yes: boolean) => () => {
        close();
        resolve(yes);
      };
      const footer = (
        <>
          <Button onClick={answer(false)} data-autofocus>
            {refusal}
          </Button>
          <Button tone="danger" onClick={answer(true)}>
            {verb}
          </Button>
        </>
      );
      return (
        <Dialog title={title} size="small" onClose={answer(false)} footer={footer}>
          <div className="soft wrap">{body}</div>
        </Dialog>
      );
    }),
  );
}
