import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useHub } from "../api/hooks";

const NO_ANSWERS: ReadonlyMap<string, boolean> = new Map();

/** For each name, whether a value under it is likely to be a secret. A name is missing until the hub has answered. */
export function useSecretNames(
  names: string[],
  sense: "names" | "argument_names" = "names",
): ReadonlyMap<string, boolean> {
  const hub = useHub();
  const texts = [...new Set(names)];
  const { data } = useQuery({
    queryKey: ["secret_names", sense, texts],
    queryFn: async () => {
      const detected = await hub.send("detect_secrets", { texts });
      return new Map(texts.map((name) => [name, detected[sense].includes(name)]));
    },
    enabled: texts.length > 0,
    placeholderData: keepPreviousData,
  });
  return data ?? NO_ANSWERS;
}
