import { Command } from "cmdk";
import { Search } from "lucide-react";
import { useState } from "react";
import { Modal } from "../controls/Dialog";
import { VERBATIM } from "../controls/inputs";
import { type Action, perform } from "./action";
import { type Entry, useEntries } from "./entries";
import { rank } from "./rank";
import { shortcutLabel } from "./shortcuts";
import "./palette.css";

const SHOWN = 60;

/** Every action, server, client and tool, by a few letters of its name. */
export function Palette({ offered, onClose }: { offered: Action[]; onClose: () => void }) {
  const [search, setSearch] = useState("");
  const entries = useEntries(offered);
  const choose = (entry: Entry) => {
    onClose();
    // Closing gives the focus back, which must not undo an action that moves it.
    setTimeout(() => void perform(entry));
  };
  const found = rank(entries, search).slice(0, SHOWN);
  return (
    <Modal
      className="palette"
      aria-label="Command palette"
      onClose={onClose}
      onClick={(event) => event.target === event.currentTarget && onClose()}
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
          {found.map((entry, index) => (
            <Command.Item key={index} value={String(index)} className="row" onSelect={() => choose(entry)}>
              <entry.icon />
              <span className="clip">{entry.label}</span>
              <span className="faint clip grow">{entry.detail}</span>
              {entry.shortcut && <kbd>{shortcutLabel(entry.shortcut)}</kbd>}
            </Command.Item>
          ))}
        </Command.List>
      </Command>
    </Modal>
  );
}
