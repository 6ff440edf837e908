/** The glossary has other words for users in place of these. */
export const WORDS_OF_THE_CODE = /\b(hubs?|entry|entries|mend(s|ed)?|oversight)\b/i;
