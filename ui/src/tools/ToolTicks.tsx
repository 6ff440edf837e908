import { Checkbox } from "../controls/inputs";
import { visible } from "../text/untrusted";
import "./tools.css";

type Props = {
  tools: string[];
  isTicked: (tool: string) => boolean;
  onTick: (tool: string, on: boolean) => void;
  /** What a screen reader says before each name, where a page has two such lists. */
  verb?: string;
};

/** A tick for each of some tools. */
export function ToolTicks({ tools, isTicked, onTick, verb }: Props) {
  return (
    <div className="well tool-ticks">
      {tools.map((tool) => (
        <Checkbox
          key={tool}
          aria-label={verb && `${verb} ${tool}`}
          value={isTicked(tool)}
          onChange={(on) => onTick(tool, on)}
        >
          <span className="clip" title={tool}>
            {visible(tool)}
          </span>
        </Checkbox>
      ))}
    </div>
  );
}
