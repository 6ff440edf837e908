import type { MouseEvent, ReactNode } from "react";
import { useHub } from "../api/hooks";
import { webAddress } from "../text/untrusted";
import { reportFailure } from "./Toasts";

/** A link that opens in the user's browser. Any address but an http(s) one is plain text. */
export function ExternalLink({ href, children }: { href: string; children: ReactNode }) {
  const { backend } = useHub();
  const url = webAddress(href);
  if (!url) return children;
  const open = (event: MouseEvent) => {
    event.preventDefault();
    backend.openUrl(url.href).catch(reportFailure);
  };
  return (
    <a className="link" href={url.href} title={url.href} rel="noreferrer" onClick={open}>
      {children}
    </a>
  );
}
