import { Command } from "cmdk";
import { Search } from "lucide-react";
import { useState } from "react";
import { flushSync } from "react-dom";
import { Modal } from "../controls/Dialog";
import { VERBATIM } from "../controls/inputs";
import { type Action, runAction } from "./action";
import { type PaletteItem, usePaletteItems } from "./paletteItems";
import { rank } from "./rank";
import { shortcutLabel } from "./shortcuts";
import "./palette.css";

/** Every row is drawn on each keystroke, and a user with more matches types another letter. */
const MAX_SHOWN = 60;

/** Finds any action, server, client or tool by a few letters of its name. */
export function Palette({ pageActions, onClose }: { pageActions: Action[]; onClose: () => void }) {
  const [search, setSearch] = useState("");
  const items = usePaletteItems(pageActions);
  const choose = (item: PaletteItem) => {
    // Closing restores the focus. The action runs after that, because it may move the focus itself, but before the next key.
    flushSync(onClose);
    void runAction(item);
  };
  const found = rank(items, search).slice(0, MAX_SHOWN);
  return (
    <Modal
      className="palette"
      aria-label="Command palette"
      onClose={onClose}
      onClick={(event) => {
        const isOnBackdrop = event.target === event.currentTarget;
        if (isOnBackdrop) onClose();
      }}
    >
      <Command label="Search servers, tools and actions" shouldFilter={false} loop>
        <div className="row palette-search">
          <Search />
          <Command.Input
            {...VERBATIM}
            placeholder="Search servers, tools and actions"
            value={search}
            onValueChange={setSearch}
            data-autofocus
          />
        </div>
        {found.length === 0 && <p className="faint palette-none">Nothing matches.</p>}
        <Command.List>
          {found.map((item, index) => (
            <Command.Item key={index} value={String(index)} className="row" onSelect={() => choose(item)}>
              <item.icon />
              <span className="clip">{item.label}</span>
              <span className="faint clip grow">{item.detail}</span>
              {item.shortcut && <kbd>{shortcutLabel(item.shortcut)}</kbd>}
            </Command.Item>
          ))}
        </Command.List>
      </Command>
    </Modal>
  );
}
