import type { CallOutcome } from "../api/generated";
import { Badge } from "../controls/layout";

/** How each outcome of a call is coloured, and what it means. */
export const OUTCOMES: Record<CallOutcome, { tone: "good" | "warn" | "bad"; meaning: string }> = {
  ok: { tone: "good", meaning: "The tool gave a result" },
  error: { tone: "bad", meaning: "The tool reported an error" },
  rejected: { tone: "bad", meaning: "The server did not accept the request" },
  failed: { tone: "bad", meaning: "The call got no result" },
  refused: { tone: "warn", meaning: "The server was stopped or disabled, or this client may not use the tool" },
  held: { tone: "warn", meaning: "The tool was new or changed, and not approved yet" },
  denied: { tone: "warn", meaning: "The call was not allowed" },
  cancelled: { tone: "warn", meaning: "The caller stopped waiting for the answer" },
};

export function OutcomeBadge({ outcome }: { outcome: CallOutcome }) {
  return (
    <span className="row" title={OUTCOMES[outcome].meaning}>
      <Badge tone={OUTCOMES[outcome].tone}>{outcome}</Badge>
    </span>
  );
}
