import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import suiteSchema from "../../../docs/suite.schema.json?raw";
import { hintOf } from "../api/backend";
import type { SuiteProblem } from "../api/generated";
import { replyQuery, useHub } from "../api/hooks";
import { CodeEditor } from "../editor/CodeEditor";
import type { TextProblem } from "../editor/editorProps";
import { asObject, type Json, parseObject } from "../json/exact";
import { useToolNames } from "../tools/tool";

/** The text is checked after a pause in the typing, so that a half-typed line is not called a mistake. */
const CHECK_DELAY_MS = 400;

type Props = {
  server: string;
  /** The suite's file name, whose ending says whether it is YAML or JSON. */
  name: string;
  text: string;
  readOnly: boolean;
  onChange: (text: string) => void;
};

/** The text of one suite, with its mistakes marked, and with keys and tool names completed. */
export function SuiteEditor({ server, name, text, ...rest }: Props) {
  const [checked, setChecked] = useState({ name, text });
  useEffect(() => {
    const timer = setTimeout(() => setChecked({ name, text }), CHECK_DELAY_MS);
    return () => clearTimeout(timer);
  }, [name, text]);
  const query = replyQuery(useHub(), "check_suite", checked);
  const { data: mistakes = [] } = useQuery({ ...query, gcTime: 0, placeholderData: keepPreviousData });
  const { data: toolNames } = useToolNames(server);
  const schema = useMemo(() => schemaWith(toolNames ?? []), [toolNames]);
  return (
    <CodeEditor
      label="Text of the suite"
      language={name.toLowerCase().endsWith(".json") ? "json" : "yaml"}
      value={text}
      schema={schema}
      problems={checked.name === name ? mistakes.map(asTextProblem) : []}
      {...rest}
    />
  );
}

function asTextProblem({ line, column, problem }: SuiteProblem): TextProblem {
  const hint = hintOf(problem);
  return { line, column, message: `Line ${line}: ${problem.message}${hint ? ` (${hint})` : ""}` };
}

/** The schema of a suite, with the server's tools as the examples of a case's `tool`. */
function schemaWith(toolNames: string[]): Json {
  const schema = parseObject(suiteSchema);
  let part = schema;
  for (const key of ["properties", "tools", "items", "properties", "tool"]) part = asObject(part[key]);
  part.examples = toolNames;
  return schema;
}
