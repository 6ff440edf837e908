import { Checkbox, Segmented, Select } from "../controls/inputs";
import { asList, asText, type Json, writeJson } from "../json/exact";
import { indexOfOption, type Option, type Shape } from "./shape";
import { ConcealedInput, InputWithSuggestions, JsonInput, LinesInput, NumberInput } from "./TextControls";

export type ControlProps = {
  id: string;
  name: string;
  /** `undefined` is a field that is not sent. */
  value: Json | undefined;
  onChange: (value: Json | undefined) => void;
};

type Props = ControlProps & {
  shape: Shape;
  invalid: boolean;
  secret: boolean;
  isQuestion: boolean;
  suggest?: (name: string, text: string) => Promise<string[]>;
};

const BOOLEANS = [
  ["undefined", "not sent"],
  ["true", "true"],
  ["false", "false"],
] as const;
const ANSWERS = [
  ["undefined", "No answer"],
  ["true", "Yes"],
  ["false", "No"],
] as const;

/** The control of a field that holds no other fields. */
export function ScalarControl({ shape, invalid, secret, isQuestion, suggest, ...props }: Props) {
  const { id, name, value, onChange } = props;
  // A question begins with its defaults filled in, so a field that is then emptied has no answer, and not the default.
  const fallback = isQuestion ? undefined : shape.schema.default;
  const defaultNote = fallback == null ? undefined : `default: ${asText(fallback) || writeJson(fallback)}`;
  let placeholder = defaultNote;
  if (value === "") placeholder = "Sent as empty text";
  if (value === null) placeholder = "Sent as null";
  const input = { id, placeholder, "aria-invalid": invalid };
  switch (shape.kind) {
    case "text": {
      const text = { ...input, value: asText(value) ?? "", onChange: (next: string) => onChange(next || undefined) };
      if (secret) return <ConcealedInput {...text} />;
      if (suggest) return <InputWithSuggestions {...text} suggest={(typed) => suggest(name, typed)} />;
      return <LinesInput {...text} />;
    }
    case "number":
      return <NumberInput {...input} value={value} onChange={onChange} />;
    case "boolean": {
      const choose = (next: string) => onChange(next === "undefined" ? undefined : next === "true");
      return (
        <div className="row">
          <Segmented label={name} options={isQuestion ? ANSWERS : BOOLEANS} value={String(value)} onChange={choose} />
          {defaultNote && <span className="faint clip">{defaultNote}</span>}
        </div>
      );
    }
    case "choice": {
      const options = shape.options.map(({ label }, index) => [String(index), label] as const);
      let noChoice = defaultNote ? `Not sent (${defaultNote})` : "Not sent";
      if (isQuestion) noChoice = "No answer";
      if (value === null) noChoice = "Sent as null";
      return (
        <Select
          id={id}
          aria-invalid={invalid}
          options={[["-1", noChoice], ...options]}
          value={String(indexOfOption(shape.options, value))}
          onChange={(index) => onChange(shape.options[Number(index)]?.value)}
        />
      );
    }
    case "choices":
      return <Choices {...props} options={shape.options} />;
    default:
      return <JsonInput {...input} placeholder={defaultNote ?? "JSON"} value={value} onChange={onChange} />;
  }
}

function Choices({ name, value, onChange, options }: ControlProps & { options: Option[] }) {
  const chosen = asList(value);
  return (
    <div className="field-choices" role="group" aria-label={name}>
      {options.map((option, index) => {
        const others = chosen.filter((item) => indexOfOption([option], item) < 0);
        const toggle = (on: boolean) => onChange(on ? [...others, option.value] : others);
        return (
          <Checkbox key={index} value={others.length < chosen.length} onChange={toggle}>
            {option.label}
          </Checkbox>
        );
      })}
    </div>
  );
}
