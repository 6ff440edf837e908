import { CLIENT_TITLES } from "../api/generated";

/** What the window calls a client: `Cursor` for `cursor`. A name that the user has chosen stays as it is. */
export function titleOfClient(name: string): string {
  return CLIENT_TITLES.get(name) ?? name;
}
