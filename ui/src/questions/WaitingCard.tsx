import { MessageCircleQuestion } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef, useState } from "react";
import { createPortal, flushSync } from "react-dom";
import { useRegisterActions } from "../actions/action";
import { shortcutLabel } from "../actions/shortcuts";
import { useStore } from "../api/store";
import { Button } from "../controls/Button";
import { ignoreSecondPress } from "../controls/secondPress";
import { useHasSettled } from "../controls/useHasSettled";
import { focusFirstControl } from "../forms/focus";
import { addCard, cards, GO_TO_CARD_SHORTCUT, goToCard, tray, wouldCoverDialog } from "./tray";
import "./questions.css";

type Props = {
  title: string;
  /** How many more of its kind wait behind this one. */
  waiting: number;
  /** Run by Escape in the card. Without it, Escape puts the card aside. */
  onEscape?: () => void;
  /** Run by Ctrl or ⌘ with Enter in the card. */
  onSubmit?: () => void;
  buttons: ReactNode;
  children: ReactNode;
};

/**
 * Something that arrives unasked and waits for the user. Unlike a dialog it leaves the focus where it is, so that no
 * key meant for something else can answer it. Its buttons and keys work once it has been in its place for a moment.
 */
export function WaitingCard({ title, waiting, onEscape, onSubmit, buttons, children }: Props) {
  const id = useId();
  const element = useRef<HTMLDivElement>(null);
  const body = useRef<HTMLDivElement>(null);
  const [isAside, setIsAside] = useState(wouldCoverDialog);
  // A card moves when another one comes or goes.
  const cardIds = useStore(cards).map((card) => card.id);
  const hasSettled = useHasSettled(cardIds.join());

  const focus = () => {
    flushSync(() => setIsAside(false));
    focusFirstControl(body.current);
  };
  // It is added anew when it is put aside or brought back, since that too moves the cards and may drop the focus.
  useEffect(() => addCard({ id: `${id} ${isAside}`, element: element.current as HTMLElement, focus }), [id, isAside]);
  useRegisterActions([
    { label: `Answer: ${title}`, icon: MessageCircleQuestion, shortcut: GO_TO_CARD_SHORTCUT, run: goToCard },
  ]);

  const onKeyDown = (event: KeyboardEvent) => {
    const isSubmit = event.key === "Enter" && (event.ctrlKey || event.metaKey);
    if ((!isSubmit && event.key !== "Escape") || event.nativeEvent.isComposing) return;
    // Neither key may reach the form or the dialog behind the card.
    event.preventDefault();
    if (event.repeat || !hasSettled || isAside) return;
    ignoreSecondPress();
    if (isSubmit) onSubmit?.();
    else if (onEscape) onEscape();
    else setIsAside(true);
  };
  const keys = (
    <kbd title="These keys bring you here" aria-hidden>
      {shortcutLabel(GO_TO_CARD_SHORTCUT)}
    </kbd>
  );
  const more = waiting > 0 && `${waiting} more waiting`;
  return createPortal(
    <div ref={element} className="waiting" data-form onKeyDown={onKeyDown}>
      {isAside && (
        <Button icon={MessageCircleQuestion} tone="primary" className="waiting-aside" onClick={focus}>
          <span className="clip">{more ? `${title} · ${more}` : title}</span>
          {keys}
        </Button>
      )}
      <section className="waiting-card" role="dialog" aria-label={title} hidden={isAside}>
        <header className="row">
          <div className="grow" role="alert">
            <h2 className="wrap">{title}</h2>
            {more && <p className="faint">{more}</p>}
          </div>
          {keys}
          <Button
            tone="quiet"
            onClick={() => {
              ignoreSecondPress();
              setIsAside(true);
            }}
          >
            Later
          </Button>
        </header>
        <div ref={body} className="waiting-body stack" tabIndex={0}>
          {children}
        </div>
        <fieldset className="row" disabled={!hasSettled} onClickCapture={ignoreSecondPress}>
          {buttons}
        </fieldset>
      </section>
    </div>,
    tray,
  );
}
