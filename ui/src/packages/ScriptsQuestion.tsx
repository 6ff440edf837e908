import { useState } from "react";
import { Button } from "../controls/Button";
import { Checkbox } from "../controls/inputs";
import { Warning } from "../controls/Problem";
import { escapeControls } from "../text/untrusted";

type Props = { packages: string[]; disabled?: boolean; onAllow: (packages: string[]) => void };

/** Lets the user tick the packages whose install scripts may run. None is ticked at first. */
export function ScriptsQuestion({ packages, disabled = false, onAllow }: Props) {
  const [ticked, setTicked] = useState<string[]>([]);
  const tick = (name: string, isTicked: boolean) =>
    setTicked(isTicked ? [...ticked, name] : ticked.filter((other) => other !== name));
  return (
    <Warning>
      <div className="stack tight" role="group" aria-label="Install scripts">
        <p className="notice-message">These packages have install scripts, which have not been run</p>
        <p className="soft">
          Many packages work without theirs. A script can do all that you can, so tick only those that you trust.
        </p>
        {packages.map((name) => (
          <Checkbox key={name} value={ticked.includes(name)} onChange={(isTicked) => tick(name, isTicked)}>
            <code>{escapeControls(name)}</code>
          </Checkbox>
        ))}
        <div className="row">
          <Button disabled={disabled || ticked.length === 0} onClick={() => onAllow(ticked)}>
            Install with the ticked scripts
          </Button>
        </div>
      </div>
    </Warning>
  );
}
