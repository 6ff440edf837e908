import {
  Activity,
  FileText,
  FlaskConical,
  type LucideIcon,
  MessageSquareText,
  Package,
  ScrollText,
  SlidersHorizontal,
  Wrench,
} from "lucide-react";
import type { ComponentType } from "react";
import { ActivityTab } from "../activity/ActivityPage";
import type { ServerStatus } from "../api/generated";
import { LogsTab } from "../logs/LogsTab";
import { VersionTab } from "../packages/VersionTab";
import { PromptsTab } from "../prompts/PromptsTab";
import { ResourcesTab } from "../resources/ResourcesTab";
import { SettingsTab } from "../settings/SettingsTab";
import { TestsTab } from "../tests/TestsTab";
import { ToolsTab } from "../tools/ToolsTab";
import type { TabProps } from "./tabProps";

type Tab = {
  id: string;
  label: string;
  icon: LucideIcon;
  count?: (server: ServerStatus) => number;
  /** Unset, every server has the tab. */
  isFor?: (server: ServerStatus) => boolean;
  View: ComponentType<TabProps>;
};

/** The tabs of a server's page. Each one's position is also its shortcut. */
export const TABS: [Tab, ...Tab[]] = [
  { id: "tools", label: "Tools", icon: Wrench, count: (server) => server.tools, View: ToolsTab },
  { id: "resources", label: "Resources", icon: FileText, count: (server) => server.resources, View: ResourcesTab },
  { id: "prompts", label: "Prompts", icon: MessageSquareText, count: (server) => server.prompts, View: PromptsTab },
  { id: "logs", label: "Logs", icon: ScrollText, View: LogsTab },
  { id: "activity", label: "Activity", icon: Activity, View: ActivityTab },
  { id: "tests", label: "Tests", icon: FlaskConical, View: TestsTab },
  { id: "settings", label: "Settings", icon: SlidersHorizontal, View: SettingsTab },
  { id: "version", label: "Version", icon: Package, isFor: (server) => server.package !== null, View: VersionTab },
];

export function tabsOf(server: ServerStatus): Tab[] {
  return TABS.filter(({ isFor }) => isFor?.(server) ?? true);
}
