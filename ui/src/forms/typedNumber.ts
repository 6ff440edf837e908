import { type Json, readNumber } from "../json/exact";

const TYPED_NUMBER = /^(?<sign>[+-]?)(?<whole>\d*)(?:\.(?<fraction>\d*))?(?<exponent>[eE][+-]?\d+)?$/;

/** Reads a number as people type it. JSON allows none of `.5`, `+3`, `3.` and `007`. No digit is rounded. */
export function readTypedNumber(text: string): Json | undefined {
  const { sign, whole = "", fraction = "", exponent = "" } = TYPED_NUMBER.exec(text.trim())?.groups ?? {};
  if (whole === "" && fraction === "") return undefined;
  const minus = sign === "-" ? "-" : "";
  const digits = whole.replace(/^0+/, "") || "0";
  return readNumber(`${minus}${digits}${fraction && `.${fraction}`}${exponent}`);
}
