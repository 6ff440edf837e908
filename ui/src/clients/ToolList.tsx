import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { ClientLimits, Inventory } from "../api/generated";
import { replyQuery, useHub } from "../api/hooks";
import { FilterInput, matches } from "../controls/inputs";
import { Section } from "../controls/layout";
import { Problem, Warning } from "../controls/Problem";
import { counted } from "../text/quantities";
import { Sentence } from "../text/Sentence";
import { visible } from "../text/untrusted";

/** More rows than this are found by the filter. */
const SHOWN = 600;

/** A client's exact tool list, and what is withheld from it. */
export function ToolList({ client }: { client: string }) {
  const { data, error } = useQuery({ ...replyQuery(useHub(), "get_client_tools", { client }), staleTime: 0 });
  if (error) return <Problem problem={error} />;
  return data ? <Lists inventory={data} /> : <p className="faint">Listing its tools…</p>;
}

function describeLimits({ max_tools, max_name_chars, allows_hyphen }: ClientLimits): string {
  const known = [
    max_tools !== null && counted(max_tools, "tool"),
    max_name_chars !== null && `names of ${max_name_chars} characters`,
    !allows_hyphen && "no hyphen in a name",
  ];
  return `known limits: ${known.filter(Boolean).join(", ") || "none"}`;
}

function Lists({ inventory }: { inventory: Inventory }) {
  const { tokens, limits, warnings, problem } = inventory;
  const [filter, setFilter] = useState("");
  const tools = inventory.tools.filter(({ name, entry }) => matches(`${name} ${entry}`, filter));
  const withheld = inventory.withheld.filter(({ server, tool }) => matches(`${server} ${tool ?? ""}`, filter));
  const facts = [counted(inventory.tools.length, "tool"), `about ${counted(tokens, "token")}`];
  const more = (count: number) =>
    count > SHOWN && <p className="row card-row faint">Filter to see the other {count - SHOWN}.</p>;
  return (
    <>
      <Section
        title="Tools"
        note={[...facts, ...(limits ? [describeLimits(limits)] : [])].join(" · ")}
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
                <th>Entry</th>
                <th className="number">Tokens</th>
              </tr>
            </thead>
            <tbody>
              {tools.slice(0, SHOWN).map(({ name, entry, tokens, warning }, index) => (
                <tr key={index}>
                  <th scope="row">
                    <span className="mono">{visible(name)}</span>
                    {warning && (
                      <p className="faint warn">
                        <Sentence text={warning} />
                      </p>
                    )}
                  </th>
                  <td className="soft">{visible(entry)}</td>
                  <td className="number soft">{tokens.toLocaleString("en")}</td>
                </tr>
              ))}
            </tbody>
          </table>
          {more(tools.length)}
        </div>
      </Section>
      {withheld.length > 0 && (
        <Section title="Withheld">
          <ul className="card">
            {withheld.slice(0, SHOWN).map(({ server, tool, reason }, index) => (
              <li key={index} className="row card-row">
                <span className="clip">{visible(server)}</span>
                <span className={tool ? "mono soft clip" : "faint"}>{tool ? visible(tool) : "all tools"}</span>
                <span className="faint grow wrap withheld-reason">
                  <Sentence text={reason} />
                </span>
              </li>
            ))}
          </ul>
          {more(withheld.length)}
        </Section>
      )}
    </>
  );
}
