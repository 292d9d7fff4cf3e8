// The interface's words, in the first of the browser's languages that the page has.

import en from "./strings.en.js";
import ko from "./strings.ko.js";

const LANGUAGES = { en, ko };

export const language = navigator.languages.map((tag) => tag.split("-")[0]).find((name) => name in LANGUAGES) ?? "en";
export const t = LANGUAGES[language];

const times = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "short" });
export const formatTime = (seconds) => times.format(seconds * 1000);
