// The parts of the Activity view that its tests look at.

import { until } from "../rig/index.mjs";

export const rowsOf = (page) => page.getByRole("listbox", { name: "Calls" }).getByRole("option");
export const paneOf = (page) => page.getByRole("region", { name: "Call", exact: true });
export const untilRows = (page, count) => until(`${count} rows`, async () => (await rowsOf(page).count()) === count);
