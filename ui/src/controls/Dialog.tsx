import { X } from "lucide-react";
import { type ComponentProps, Fragment, type ReactNode, useLayoutEffect, useRef } from "react";
import { Store, useStore } from "../api/store";
import { Button, IconButton } from "./Button";

const opened = new Store<{ id: number; content: ReactNode }[]>([]);
let nextId = 0;

/** Shows a dialog above any that are open. `render` gets the function that closes it. */
export function openDialog(render: (close: () => void) => ReactNode): void {
  const id = nextId++;
  const content = render(() => opened.update((dialogs) => dialogs.filter((dialog) => dialog.id !== id)));
  opened.update((dialogs) => [...dialogs, { id, content }]);
}

export function OpenDialogs() {
  return useStore(opened).map(({ id, content }) => <Fragment key={id}>{content}</Fragment>);
}

export function isDialogOpen(): boolean {
  return document.querySelector("dialog[open]") !== null;
}

/**
 * A bare modal. Focus goes to the element marked `data-autofocus`, and back when it closes. With none it goes to the
 * body, where the arrows scroll and a key that was meant for something else does nothing.
 */
export function Modal({ onClose, ...rest }: Omit<ComponentProps<"dialog">, "onClose"> & { onClose: () => void }) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    (
      dialog?.querySelector<HTMLElement>("[data-autofocus]") ?? dialog?.querySelector<HTMLElement>(".dialog-body")
    )?.focus();
    return () => dialog?.close();
  }, []);
  return <dialog ref={ref} onClose={(event) => event.target === ref.current && onClose()} {...rest} />;
}

type DialogProps = {
  title: string;
  size?: "small" | "medium" | "large";
  onClose: () => void;
  /** Run by a submit button in the footer, and by Ctrl or ⌘ with Enter. */
  onSubmit?: () => void;
  footer: ReactNode;
  children: ReactNode;
};

export function Dialog({ title, size = "medium", onClose, onSubmit, footer, children }: DialogProps) {
  return (
    <Modal className={`dialog dialog-${size}`} aria-label={title} onClose={onClose}>
      <form
        noValidate
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit?.();
        }}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || !(event.metaKey || event.ctrlKey)) return;
          event.preventDefault();
          event.currentTarget.querySelector<HTMLElement>("[type=submit]")?.click();
        }}
      >
        <header className="row">
          <h2 className="grow clip">{title}</h2>
          <IconButton icon={X} label="Close" onClick={onClose} />
        </header>
        <div className="dialog-body stack" tabIndex={size === "large" ? 0 : -1}>
          {children}
        </div>
        <footer className="row">{footer}</footer>
      </form>
    </Modal>
  );
}

type FinishProps = { onCancel: () => void; ready: boolean; children: ReactNode };

/** The usual end of a footer: Cancel, and the button that submits once the dialog is `ready`. */
export function CancelOrSubmit({ onCancel, ready, children }: FinishProps) {
  return (
    <>
      <Button onClick={onCancel}>Cancel</Button>
      <Button type="submit" tone="primary" disabled={!ready}>
        {children}
      </Button>
    </>
  );
}

/** Asks before something that cannot be undone. */
export function confirm({ title, body, verb }: { title: string; body: ReactNode; verb: string }): Promise<boolean> {
  return new Promise((resolve) =>
    openDialog((close) => {
      const answer = (yes: boolean) => () => {
        close();
        resolve(yes);
      };
      const footer = (
        <>
          <Button onClick={answer(false)} data-autofocus>
            Cancel
          </Button>
          <Button type="submit" tone="danger">
            {verb}
          </Button>
        </>
      );
      return (
        <Dialog title={title} size="small" onClose={answer(false)} onSubmit={answer(true)} footer={footer}>
          <div className="soft wrap">{body}</div>
        </Dialog>
      );
    }),
  );
}
