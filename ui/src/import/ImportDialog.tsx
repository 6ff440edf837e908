import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { FolderOpen, ScanSearch } from "lucide-react";
import { type DragEvent, useEffect, useRef, useState } from "react";
import type { ImportReport } from "../api/generated";
import { useHub, useSend, useServers } from "../api/hooks";
import { navigate } from "../app/route";
import { Button } from "../controls/Button";
import { CancelOrSubmit, confirm, Dialog, openDialog } from "../controls/Dialog";
import { Checkbox } from "../controls/inputs";
import { Empty } from "../controls/layout";
import { Problem } from "../controls/Problem";
import { reportDone, reportNotes } from "../controls/Toasts";
import { CodeEditor } from "../editor/CodeEditor";
import { offerToLock } from "../packages/allServers";
import { startNewServers } from "../servers/actions";
import { counted, formatBytes } from "../text/quantities";
import { ImportPreview } from "./ImportPreview";
import { usePlan } from "./plan";
import { readSource, type Source } from "./source";
import "./import.css";

const EXAMPLE = `{
  "mcpServers": {
    "time": {
      "command": "uvx",
      "args": ["mcp-server-time"]
    }
  }
}`;
/** The preview waits for a pause in typing. */
const PREVIEW_AFTER_MS = 200;
/** A longer text would make the editor slow, so it is imported without being shown. */
const EDITABLE_LENGTH = 300_000;
const OPEN_OVER_TEXT = {
  title: "Open the file in place of your text?",
  body: "What you typed or pasted has not been imported.",
  verb: "Open the file",
  refusal: "Keep my text",
};

export function openImport(source: Source = { text: "", path: null }): void {
  openDialog((close) => <ImportDialog initial={source} onClose={close} />);
}

function ImportDialog({ initial, onClose }: { initial: Source; onClose: () => void }) {
  const hub = useHub();
  const picker = useRef<HTMLInputElement>(null);
  const [source, setSource] = useState(initial);
  // Text that was typed or pasted. A file that was only opened can be opened again.
  const [isTyped, setIsTyped] = useState(initial.path === null);
  const hasUnsavedWork = isTyped && source.text.trim() !== "";
  const [start, setStart] = useState(true);
  // Whether an `mcp-remote` entry is saved as the remote server behind it.
  const [native, setNative] = useState(false);
  const importing = useSend("import");
  const reading = useMutation({
    mutationFn: readSource,
    onSuccess: (read) => {
      setSource(read);
      setIsTyped(false);
      importing.reset();
    },
  });
  const { report, error, isCurrent } = usePreview(source, native);
  const problem = reading.error ?? importing.error ?? error;
  const plan = usePlan(report?.servers);
  const ready = isCurrent && plan.canImport && !importing.isPending;

  const edit = (text: string) => {
    setSource({ text, path: text ? source.path : null });
    setIsTyped(true);
    reading.reset();
    importing.reset();
  };
  const open = async (files: File[]) => {
    if (files.length > 0 && (!hasUnsavedWork || (await confirm(OPEN_OVER_TEXT)))) reading.mutate(files);
  };
  const openDroppedFiles = (event: DragEvent) => {
    if (event.dataTransfer.files.length === 0) return;
    // Otherwise the editor would also put the file's content into the text.
    event.preventDefault();
    event.stopPropagation();
    void open([...event.dataTransfer.files]);
  };
  const onSuccess = ({ servers }: ImportReport) => {
    const saved = servers.filter((server) => server.saved);
    const enabledNames = saved.filter(({ enabled }) => enabled).map(({ name }) => name);
    if (saved.length > 0) reportDone(`Imported ${counted(saved.length, "server")}`);
    if (saved.length < plan.count) {
      const missed = counted(plan.count - saved.length, "server");
      reportNotes([`${missed} could not be imported as the preview showed. Check the preview again.`]);
    } else {
      onClose();
      const onlyServer = saved.length === 1 ? saved[0] : undefined;
      if (onlyServer) navigate("servers", onlyServer.name);
      else navigate("dashboard");
    }
    if (start) startNewServers(hub, enabledNames);
    if (saved.length > 0) offerToLock();
  };
  const submit = () => {
    const request = { ...source, from: null, dry_run: false, reveal: false, ...plan.decisions };
    importing.mutate({ ...request, native }, { onSuccess });
  };

  const footer = (
    <>
      <Button icon={FolderOpen} onClick={() => picker.current?.click()}>
        Choose a file
      </Button>
      <input
        ref={picker}
        type="file"
        hidden
        onChange={({ target }) => {
          void open([...(target.files ?? [])]);
          // Otherwise choosing the same file again would do nothing.
          target.value = "";
        }}
      />
      <span className="faint clip grow">{source.path}</span>
      <Checkbox value={start} onChange={setStart}>
        Start them now
      </Checkbox>
      <CancelOrSubmit onCancel={onClose} ready={ready}>
        {plan.buttonLabel}
      </CancelOrSubmit>
    </>
  );
  return (
    <Dialog
      title="Import servers"
      size="large"
      onClose={onClose}
      onSubmit={submit}
      hasUnsavedWork={hasUnsavedWork}
      footer={footer}
    >
      <div className="import" onDropCapture={openDroppedFiles}>
        {source.text.length > EDITABLE_LENGTH ? (
          <Empty
            icon={FolderOpen}
            title={source.path ?? "Pasted text"}
            note={`${formatBytes(source.text.length)}, too long to edit here.`}
          >
            <Button onClick={() => edit("")}>Clear</Button>
          </Empty>
        ) : (
          <CodeEditor
            label="Config to import"
            language={languageOf(source.text)}
            placeholder={EXAMPLE}
            value={source.text}
            onChange={edit}
            autoFocus
          />
        )}
        <section className="stack tight import-preview" aria-label="Preview" aria-busy={!isCurrent} tabIndex={0}>
          {problem && <Problem problem={problem} />}
          {report && <ImportPreview report={report} plan={plan} native={native} onNative={setNative} />}
          {!report && !problem && (
            <Empty
              icon={ScanSearch}
              title="Paste an mcpServers snippet, a command or an address, or drop a config file"
              note="You see here what each server would run. Nothing is saved or run until you import."
            />
          )}
        </section>
      </div>
    </Dialog>
  );
}

/** A command, an address or TOML is no mistake here, and only as JSON would the editor mark it as one. */
function languageOf(text: string) {
  return text.trimStart().startsWith("{") ? "json" : "yaml";
}

/** `isCurrent` is false while the report is about an earlier text. Only a text that was previewed may be imported. */
function usePreview(source: Source, native: boolean) {
  const hub = useHub();
  // What clashes depends on the saved servers, which another window or a command may change meanwhile.
  const saved = useServers().map(({ name, target }) => [name, target]);
  const [settled, setSettled] = useState(source);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(source), PREVIEW_AFTER_MS);
    return () => clearTimeout(timer);
  }, [source]);
  const blank = settled.text.trim() === "";
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["import", settled, native, saved],
    queryFn: () =>
      hub.send("import", { ...settled, from: null, dry_run: true, reveal: false, choices: {}, allowed: [], native }),
    enabled: !blank,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return { report: blank ? undefined : data, error, isCurrent: settled === source && !isPlaceholderData };
}
