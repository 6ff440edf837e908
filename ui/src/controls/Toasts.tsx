import { CircleAlert, CircleCheck, X } from "lucide-react";
import { asDiagnosis } from "../api/backend";
import { Store, useStore } from "../api/store";
import { Sentence } from "../text/Sentence";

type Toast = { id: number; failed: boolean; message: string; hint: string | null };

const toasts = new Store<Toast[]>([]);
let nextId = 0;

function show(toast: Omit<Toast, "id">): void {
  const id = nextId++;
  toasts.update((shown) => [...shown.slice(-2), { ...toast, id }]);
  if (!toast.failed) setTimeout(() => dismiss(id), 4000);
}

function dismiss(id: number): void {
  toasts.update((shown) => shown.filter((toast) => toast.id !== id));
}

export function reportDone(message: string): void {
  show({ failed: false, message, hint: null });
}

/** For a failure that has no place of its own. It stays until dismissed. */
export function reportFailure(error: unknown): void {
  const { message, hint } = asDiagnosis(error);
  show({ failed: true, message, hint });
}

export function Toasts() {
  return (
    <div className="toasts" role="status">
      {useStore(toasts).map(({ id, failed, message, hint }) => (
        <div key={id} className="toast">
          {failed ? <CircleAlert className="bad" /> : <CircleCheck className="good" />}
          <div className="grow wrap">
            <Sentence text={message} />
            {hint && (
              <p className="faint">
                <Sentence text={hint} />
              </p>
            )}
          </div>
          <button type="button" className="faint" aria-label="Dismiss" onClick={() => dismiss(id)}>
            <X />
          </button>
        </div>
      ))}
    </div>
  );
}
