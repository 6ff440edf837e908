import { Activity, Cable, LayoutGrid, type LucideIcon, Settings2 } from "lucide-react";
import type { ComponentType } from "react";
import { ActivityPage } from "../activity/ActivityPage";
import { ClientsPage } from "../clients/ClientsPage";
import { Dashboard } from "../dashboard/Dashboard";
import { PreferencesPage } from "../preferences/PreferencesPage";

type Page = { id: string; label: string; icon: LucideIcon; shortcut?: string; View: ComponentType };

/** The pages at the top of the sidebar, each at `#/ID`. The first is where the window opens. */
export const PAGES: [Page, ...Page[]] = [
  { id: "dashboard", label: "Dashboard", icon: LayoutGrid, shortcut: "d", View: Dashboard },
  { id: "activity", label: "Activity", icon: Activity, shortcut: "a", View: ActivityPage },
  { id: "clients", label: "Clients", icon: Cable, shortcut: "c", View: ClientsPage },
  { id: "preferences", label: "Preferences", icon: Settings2, shortcut: "mod+,", View: PreferencesPage },
];
