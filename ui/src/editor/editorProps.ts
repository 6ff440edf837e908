import type { Json } from "../json/exact";

export type Language = "json" | "yaml";

/** Something that is wrong with a text. Lines and columns count from 1. With no line, nothing is marked. */
export type TextProblem = { message: string; line?: number; column?: number };

export type EditorProps = {
  label: string;
  language: Language;
  value: string;
  onChange: (text: string) => void;
  /** A JSON Schema, from which keys and values are completed. In JSON, a value that breaks it is marked. */
  schema?: Json;
  problems?: TextProblem[];
  placeholder?: string;
  readOnly?: boolean;
  autoFocus?: boolean;
};
