import "./styles/tokens.css";
import "./styles/base.css";
import "./controls/buttons.css";
import "./controls/inputs.css";
import "./controls/surfaces.css";
import "./controls/layout.css";
import "./controls/overlays.css";
import "./controls/panes.css";

import { QueryClientProvider } from "@tanstack/react-query";
import { isTauri } from "@tauri-apps/api/core";
import { createRoot } from "react-dom/client";
import { HubContext } from "./api/hooks";
import { Hub } from "./api/hub";
import { tauriBackend } from "./api/tauri";
import { webBackend } from "./api/web";
import { App } from "./app/App";
import { keepFocusNearby } from "./controls/lostFocus";
import { watchForSecondPresses } from "./controls/secondPress";
import { loadPreferences } from "./preferences/preferences";
import { noteChangedResources } from "./resources/changes";
import { followServerNames } from "./servers/serverNames";

const backend = isTauri() ? tauriBackend() : await webBackend();
const hub = new Hub(backend);
hub.listen(followServerNames);
hub.listen(noteChangedResources);
watchForSecondPresses();
keepFocusNearby();
await loadPreferences(backend);

createRoot(document.getElementById("root") as HTMLElement).render(
  <HubContext value={hub}>
    <QueryClientProvider client={hub.queries}>
      <App />
    </QueryClientProvider>
  </HubContext>,
);
