import { Plus, X } from "lucide-react";
import { createContext, use, useId, useMemo, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { Button, IconButton } from "../controls/Button";
import { Select } from "../controls/inputs";
import { asList, asObject, asText, type Json, type JsonObject, member } from "../json/exact";
import { useSecretNames } from "../secrets/useSecretNames";
import { escapeControls, shorten } from "../text/untrusted";
import { FieldHead } from "./FieldHead";
import { focusFirstControl } from "./focus";
import { isSecretField, textsIn } from "./remembered";
import { useUndoableRemoval } from "./removal";
import { type ControlProps, ScalarControl } from "./ScalarControl";
import { allowsNull, canShow, initialValue, MAX_DEPTH, type Shape, shapeOf, typeLabel, variantOf } from "./shape";
import { errorLines, NO_ERRORS, pointerTo, type ValidationErrors } from "./validate";
import "./forms.css";

type FormProps = {
  schema: Json;
  value: JsonObject;
  onChange: (value: JsonObject) => void;
  errors: ValidationErrors;
  /** The form is for someone who is answering rather than programming: it shows titles, and no types. */
  isQuestion?: boolean;
  /** Values to offer for a top-level text field. */
  suggest?: (name: string, text: string) => Promise<string[]>;
};

const Form = createContext<Omit<FormProps, "value" | "onChange">>({ schema: {}, errors: NO_ERRORS });
const SecretNames = createContext<ReadonlyMap<string, boolean>>(new Map());

/** A form for a JSON Schema. What it has no control for is edited as JSON, so no value is ever lost. */
export function SchemaForm({ value, onChange, ...form }: FormProps) {
  const shape = useMemo(() => shapeOf(form.schema, form.schema), [form.schema]);
  const schemaTexts = useMemo(() => textsIn(form.schema), [form.schema]);
  const secretNames = useSecretNames(schemaTexts, "argument_names");
  const change = (next: Json | undefined) => onChange(asObject(next));
  const shared = { value, onChange: change, pointer: "", name: "arguments", id: useId() };
  return (
    <Form value={form}>
      <SecretNames value={secretNames}>
        <div className="stack tight" tabIndex={-1}>
          {shape.kind === "union" ? <Union shape={shape} {...shared} /> : <Members shape={shape} {...shared} />}
          <FieldError pointer="" />
        </div>
      </SecretNames>
    </Form>
  );
}

/** Whether the control of this shape is made of further controls. */
function holdsFields({ kind }: Shape): boolean {
  return kind === "object" || kind === "list" || kind === "union";
}

/** `pointer` is the JSON pointer of the value within the whole form, under which its error is found. */
type NestedProps<Kind = Shape["kind"]> = ControlProps & { shape: Shape & { kind: Kind }; pointer: string };

/** The fields of an object: those that the schema names, and any others that the value has. */
function Members({ shape, value, onChange, pointer }: NestedProps) {
  const object = asObject(value);
  const properties = shape.kind === "object" ? shape.properties : {};
  const required = shape.kind === "object" ? shape.required : [];
  const names = [...new Set([...Object.keys(properties), ...required, ...Object.keys(object)])];
  if (names.length === 0) return <p className="faint">There is nothing to fill in.</p>;
  return (
    <div className="stack">
      {names.map((name) => (
        <Field
          key={name}
          name={name}
          schema={member(properties, name)}
          required={required.includes(name)}
          pointer={pointerTo(pointer, name)}
          value={member(object, name)}
          onChange={(child) => onChange({ ...object, [name]: child })}
        />
      ))}
    </div>
  );
}

type FieldProps = Pick<NestedProps, "name" | "value" | "onChange" | "pointer"> & { schema?: Json; required: boolean };

function Field({ schema, required, ...props }: FieldProps) {
  const { name, pointer } = props;
  const { schema: root, isQuestion } = use(Form);
  const id = useId();
  const shape = useMemo(() => shapeOf(schema, root), [schema, root]);
  const isNullable = useMemo(() => allowsNull(schema, root), [schema, root]);
  const [hasFocusWithin, setHasFocusWithin] = useState(false);
  const description = asText(shape.schema.description);
  const note = description && <p className="faint field-note">{escapeControls(shorten(description, 2000))}</p>;
  const title = isQuestion ? asText(asObject(schema).title) : undefined;

  const facts: string[] = [];
  if (required) facts.push("required");
  if (!isQuestion) facts.push(typeLabel(shape));
  const blanks: ("" | null)[] = [];
  const variants = shape.kind === "union" ? shape.variants : [shape];
  if (variants.some(({ kind }) => kind === "text")) blanks.push("");
  if (isNullable) blanks.push(null);

  return (
    <div
      className="field"
      tabIndex={-1}
      onFocus={() => setHasFocusWithin(true)}
      onBlur={() => setHasFocusWithin(false)}
    >
      <FieldHead {...props} {...{ id, facts, required, blanks, hasFocusWithin }} label={title ?? name} />
      {/* A group's note goes above its fields, because below them it would seem to be about the last field. */}
      {holdsFields(shape) && note}
      <Control {...props} id={id} shape={shape} isNullable={isNullable} />
      <FieldError pointer={pointer} />
      {!holdsFields(shape) && note}
    </div>
  );
}

function FieldError({ pointer }: { pointer: string }) {
  const error = use(Form).errors.get(pointer);
  return error && <p className="bad field-fault">{error}</p>;
}

/** What is wrong inside a value that has no fields of its own to say so. */
function InnerErrors({ pointer }: { pointer: string }) {
  const inner = new Map(use(Form).errors);
  inner.delete(pointer);
  return errorLines(inner, pointer).map((line) => (
    <p key={line} className="bad field-fault">
      {line}
    </p>
  ));
}

/** Chooses the control for a value by its shape, or the JSON control if no other can show the value. */
function Control({ shape, isNullable = false, ...props }: NestedProps & { isNullable?: boolean }) {
  const { name, value, pointer } = props;
  const { errors, suggest, isQuestion = false } = use(Form);
  const hasSecretName = use(SecretNames).get(name) ?? false;
  const depth = pointer.split("/").length - 1;
  // The field's head says that it is null, above an empty control.
  const isChosenNull = isNullable && value === null;
  // A field that has needed the JSON control keeps it until it is emptied. Otherwise the control would be swapped
  // in the middle of typing, whenever the text so far happens to fit the schema.
  const [keepsJson, setKeepsJson] = useState(false);
  const needsJson = depth > MAX_DEPTH || !(isChosenNull || canShow(shape, value));
  if (needsJson && !keepsJson) setKeepsJson(true);
  if (!needsJson && keepsJson && value === undefined) setKeepsJson(false);
  const shown: Shape = needsJson || keepsJson ? { schema: shape.schema, kind: "json" } : shape;

  if (shown.kind === "union") return <Union shape={shown} {...props} value={isChosenNull ? undefined : value} />;
  if (shown.kind === "list") return <List shape={shown} {...props} />;
  if (shown.kind === "object") return <Group shape={shown} {...props} />;
  return (
    <>
      <ScalarControl
        {...props}
        shape={shown}
        invalid={errorLines(errors, pointer).length > 0}
        secret={isSecretField(shown, hasSecretName)}
        isQuestion={isQuestion}
        suggest={depth === 1 ? suggest : undefined}
      />
      <InnerErrors pointer={pointer} />
    </>
  );
}

/** An object's fields, or while it is left out, the button that opens them. */
function Group(props: NestedProps<"object">) {
  const { shape, name, value, onChange, id } = props;
  const root = use(Form).schema;
  const members = useRef<HTMLDivElement>(null);
  const fillIn = () => {
    flushSync(() => onChange(initialValue(shape, root)));
    focusFirstControl(members.current);
  };
  if (value == null) {
    return (
      <Button id={id} icon={Plus} className="field-add" aria-label={`Fill in ${name}`} onClick={fillIn}>
        Fill in
      </Button>
    );
  }
  return (
    <div ref={members} className="field-nested" role="group" aria-label={name}>
      <Members {...props} />
    </div>
  );
}

const BLANKS: Partial<Record<Shape["kind"], Json>> = { boolean: false, union: null };

function List({ shape, value, onChange, pointer, name, id }: NestedProps<"list">) {
  const root = use(Form).schema;
  const item = useMemo(() => shapeOf(shape.items, root), [shape, root]);
  const items = asList(value);
  const lastItem = useRef<HTMLDivElement>(null);
  const offerUndo = useUndoableRemoval({ value, onChange });
  const add = () => {
    // A list's item cannot be left out as a field can, so a new item starts with a blank value.
    const blank = initialValue(item, root) ?? BLANKS[item.kind] ?? "";
    flushSync(() => onChange([...items, blank]));
    focusFirstControl(lastItem.current);
  };
  const remove = (index: number) => {
    const removed = items[index] ?? null;
    onChange(items.toSpliced(index, 1));
    offerUndo(`${name} ${index + 1}`, removed, (current) => asList(current).toSpliced(index, 0, removed));
  };
  const isGroup = holdsFields(item);
  return (
    <div className="stack tight">
      {items.map((child, index) => {
        const itemId = `${id}-${index}`;
        const itemName = `${name} ${index + 1}`;
        const removeButton = <IconButton icon={X} label={`Remove ${itemName}`} onClick={() => remove(index)} />;
        return (
          <div key={index} className={isGroup ? "field-item field-item-group" : "field-item"}>
            <div className={isGroup ? "row field-head" : "unseen"}>
              <label className="faint clip" htmlFor={itemId}>
                {itemName}
              </label>
              {isGroup && removeButton}
            </div>
            <div ref={index === items.length - 1 ? lastItem : undefined}>
              <Control
                id={itemId}
                name={name}
                shape={item}
                pointer={pointerTo(pointer, index)}
                value={child ?? (item.kind === "union" ? undefined : null)}
                onChange={(next) => onChange(items.with(index, next === undefined ? "" : next))}
              />
              <FieldError pointer={pointerTo(pointer, index)} />
            </div>
            {!isGroup && removeButton}
          </div>
        );
      })}
      <Button icon={Plus} className="field-add" aria-label={`Add item to ${name}`} onClick={add}>
        Add item
      </Button>
    </div>
  );
}

/** A value that may have one of several shapes: a menu of those, above the control of the chosen shape. */
function Union({ shape: { variants }, ...props }: NestedProps<"union">) {
  const { name, value, onChange } = props;
  const root = use(Form).schema;
  const [picked, setPicked] = useState<number>();
  const pickedFits = picked !== undefined && canShow(variants[picked] as Shape, value);
  const index = pickedFits ? picked : variantOf(variants, value, root);
  const offerUndo = useUndoableRemoval({ value, onChange });
  const pick = (next: string) => {
    setPicked(Number(next));
    onChange(initialValue(variants[Number(next)] as Shape, root));
    offerUndo(name, value);
  };
  const options = variants.map((variant, at) => [String(at), variantLabel(variant, root)] as const);
  return (
    <div className="stack tight">
      <Select aria-label={`Kind of ${name}`} options={options} value={String(index)} onChange={pick} />
      <Control
        key={index}
        {...props}
        shape={variants[index] as Shape}
        onChange={(next) => {
          setPicked(index);
          onChange(next);
        }}
      />
    </div>
  );
}

function variantLabel(variant: Shape, root: Json): string {
  const title = asText(variant.schema.optionTitle);
  if (variant.kind !== "object") return title ?? typeLabel(variant);
  if (title) return title;
  // A property with a constant value, such as `"kind": "circle"`, names the variant.
  const tags = Object.values(variant.properties).map((property) => asText(shapeOf(property, root).schema.const));
  return tags.find(Boolean) ?? `{ ${shorten(Object.keys(variant.properties).join(", "), 40)} }`;
}
