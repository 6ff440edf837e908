import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { ClientLimits, Inventory } from "../api/generated";
import { replyQuery, useHub } from "../api/hooks";
import { FilterInput, matchesFilter } from "../controls/inputs";
import { Section } from "../controls/layout";
import { Problem, Warning } from "../controls/Problem";
import { counted } from "../text/quantities";
import { Sentence } from "../text/Sentence";
import { escapeControls } from "../text/untrusted";

/** A list shows at most this many rows. The filter finds the others. */
const MAX_ROWS = 600;

/** A client's exact tool list, and what is withheld from it. */
export function ToolList({ client }: { client: string }) {
  const { data, error } = useQuery({ ...replyQuery(useHub(), "get_client_tools", { client }), staleTime: 0 });
  if (error) return <Problem problem={error} />;
  return data ? <Lists inventory={data} /> : <p className="faint">Listing its tools…</p>;
}

function describeLimits({ max_tools, max_name_chars, allows_hyphen }: ClientLimits): string {
  const limits: string[] = [];
  if (max_tools !== null) limits.push(counted(max_tools, "tool"));
  if (max_name_chars !== null) limits.push(`names of up to ${max_name_chars} characters`);
  if (!allows_hyphen) limits.push("no hyphen in a name");
  return limits.length > 0 ? `this client allows ${limits.join(", ")}` : "this client has no known limit";
}

function Lists({ inventory }: { inventory: Inventory }) {
  const { tokens, limits, warnings, problem } = inventory;
  const [filter, setFilter] = useState("");
  const tools = inventory.tools.filter(({ name, entry }) => matchesFilter(`${name} ${entry}`, filter));
  const withheld = inventory.withheld.filter(({ server, tool }) => matchesFilter(`${server} ${tool ?? ""}`, filter));
  const facts = [
    counted(inventory.tools.length, "tool"),
    `about ${counted(tokens, "model token")} in each conversation`,
  ];
  if (limits) facts.push(describeLimits(limits));
  return (
    <>
      <Section
        title="Tools"
        note={facts.join(" · ")}
        aside={
          <div>
            <FilterInput label="Filter tools" value={filter} onChange={setFilter} />
          </div>
        }
      >
        {problem && <Problem problem={problem} />}
        {warnings.map((warning) => (
          <Warning key={warning}>
            <Sentence text={warning} />
          </Warning>
        ))}
        <div className="card">
          <table className="table client-tools">
            <thead>
              <tr>
                <th>Name</th>
                <th>Listed under</th>
                <th className="number">Model tokens</th>
              </tr>
            </thead>
            <tbody>
              {tools.slice(0, MAX_ROWS).map(({ name, entry, tokens, warning }, index) => (
                <tr key={index}>
                  <th scope="row">
                    <span className="mono">{escapeControls(name)}</span>
                    {warning && (
                      <p className="faint warn">
                        <Sentence text={warning} />
                      </p>
                    )}
                  </th>
                  <td className="soft">{escapeControls(entry)}</td>
                  <td className="number soft">{tokens.toLocaleString("en")}</td>
                </tr>
              ))}
            </tbody>
          </table>
          {tools.length === 0 && (
            <p className="row card-row faint">
              {filter ? "No tool matches the filter." : "It gets no tools from Patchbay."}
            </p>
          )}
          <HiddenRowsNote total={tools.length} />
        </div>
      </Section>
      {withheld.length > 0 && <WithheldTools withheld={withheld} />}
    </>
  );
}

function WithheldTools({ withheld }: Pick<Inventory, "withheld">) {
  return (
    <Section title="Hidden from this client">
      <ul className="card">
        {withheld.slice(0, MAX_ROWS).map(({ server, tool, reason }, index) => (
          <li key={index} className="row card-row">
            <span className="clip">{escapeControls(server)}</span>
            <span className={tool ? "mono soft clip" : "faint"}>{tool ? escapeControls(tool) : "all tools"}</span>
            <span className="faint grow wrap withheld-reason">
              <Sentence text={reason} />
            </span>
          </li>
        ))}
      </ul>
      <HiddenRowsNote total={withheld.length} />
    </Section>
  );
}

function HiddenRowsNote({ total }: { total: number }) {
  if (total <= MAX_ROWS) return null;
  return <p className="row card-row faint">Filter to see the other {total - MAX_ROWS}.</p>;
}
