import { type KeyboardEvent, useState } from "react";

/** By how many rows and columns each key moves the focus. */
const KEY_STEPS: Record<string, [rows: number, columns: number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

/** Makes a table's controls one stop for Tab, among which the arrows move. Gives the props of the control in a cell. */
export function useGridKeys(rowCount: number, columnCount: number) {
  const [stop, setStop] = useState({ row: 0, column: 0 });
  return (row: number, column: number) => ({
    "data-cell": `${row} ${column}`,
    tabIndex: row === Math.min(stop.row, rowCount - 1) && column === Math.min(stop.column, columnCount - 1) ? 0 : -1,
    onFocus: () => setStop({ row, column }),
    onKeyDownCapture: (event: KeyboardEvent<HTMLElement>) => {
      const step = KEY_STEPS[event.key];
      if (!step || event.altKey) return;
      event.preventDefault();
      const [rows, columns] = step;
      const table = event.currentTarget.closest("table");
      table?.querySelector<HTMLElement>(`[data-cell="${row + rows} ${column + columns}"]`)?.focus();
    },
  });
}
