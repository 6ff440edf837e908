import { useReply } from "../api/hooks";
import { Sentence } from "../text/Sentence";

/** Where this home keeps its secrets. */
export function StoreNote() {
  const { data, error } = useReply("list_secrets", {});
  if (error) return <Sentence text={error.message} />;
  if (!data) return null;
  if (data.store === "keychain") return "Keys are kept in the system keychain.";
  return (
    <>
      Keys are not in a keychain. They are kept unencrypted in <code>{data.file}</code>, which only you can read.
    </>
  );
}
