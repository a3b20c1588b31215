// What a Redis command touches, whether it blocks, and how a story shows it.

import { exists, getKeyIndexes, hasFlag } from "@ioredis/commands";
import type { Touch } from "../protocol.ts";
import { reads, wholeServer, writes } from "../touches.ts";
import { isSecret, mask, showValue } from "../wording.ts";
import { type Frame, isError, toUTF8 } from "./resp.ts";

/** A command's words. The first is its name, in lower case. */
export type Command = readonly [name: string, ...words: string[]];

const isWord = (word: string | undefined, wanted: string) => word?.toLowerCase() === wanted;

export const isScript = ([name]: Command) => /^(eval|evalsha|fcall)(_ro)?$/.test(name);
export const isSubscription = ([name]: Command) => /^[ps]?(un)?subscribe$/.test(name);

/** Clients send these by themselves, or they concern only the connection. */
export const isPlumbing = ([name, verb]: Command) =>
  /^(hello|auth|select|info|ping|command|quit|readonly|readwrite|multi)$/.test(name) ||
  (name === "client" && !/^(kill|unblock|pause|unpause)$/i.test(verb ?? "")) ||
  (name === "script" && /^(load|exists)$/i.test(verb ?? ""));

export function refuseIfUnfollowable([name, verb]: Command): void {
  if (/^(monitor|p?sync)$/.test(name) || (name === "client" && isWord(verb, "reply"))) {
    const shown = name === "client" ? "CLIENT REPLY" : name.toUpperCase();
    throw new Error(`Hocket cannot follow Redis's ${shown}, after which commands and replies no longer pair up`);
  }
  if (/^(hp?expire(at)?|h[gs]etex|msetex)$/.test(name)) {
    throw new Error(`Hocket cannot put Redis's ${name.toUpperCase()} on the virtual clock; use EXPIRE on a whole key`);
  }
}

export function keysOf([name, ...words]: Command): string[] {
  return exists(name) ? getKeyIndexes(name, words).flatMap((index) => words[index] ?? []) : [];
}

export function touchesOf(command: Command): readonly Touch[] {
  const [name] = command;
  if (isPlumbing(command) || name === "unwatch" || name === "discard") return [];
  if (isSubscription(command) || /^s?publish$/.test(name)) return [writes("channels")];
  if (/^(keys|scan|dbsize|randomkey)$/.test(name)) return [reads("keys")];
  const keys = keysOf(command);
  // A script, or SORT with a pattern, can use keys that it does not name.
  if (keys.length === 0 || isScript(command) || /^(sort|georadius)|\./.test(name)) return wholeServer;
  const onlyReads = name === "watch" || hasFlag(name, "readonly");
  return keys.map((key) => (onlyReads ? reads("keys", key) : writes("keys", key)));
}

/** Of a command that can wait for data: which word is its time-out, and how many milliseconds that is. */
export function waitOf(command: Command): { index: number; ms: number } | undefined {
  const [name] = command;
  const at = (index: number, unit: number) => {
    const ms = Number(command[index]) * unit;
    return ms >= 0 ? { index, ms } : undefined;
  };
  if (/^(blpop|brpop|brpoplpush|blmove|bzpopmin|bzpopmax)$/.test(name)) return at(command.length - 1, 1000);
  if (/^b[lz]mpop$/.test(name)) return at(1, 1000);
  if (!/^xread(group)?$/.test(name)) return undefined;
  const options = name === "xread" ? 1 : 4;
  const index = command.findIndex((word, place) => place >= options && /^(block|streams)$/i.test(word));
  return isWord(command[index], "block") ? at(index + 1, 1) : undefined;
}

/** The words that follow a secret's name: the value of such a key or field. */
export function secretsOf(command: Command): string[] {
  const [name] = command;
  if (/^(auth|hello|acl|migrate|config)$/.test(name)) return command.slice(name === "auth" ? 1 : 2);
  const keys = keysOf(command);
  // A value may mention a secret, as a session's JSON does its cookie, and is no name for the next word.
  const holdsSecret = (word = "") => word.length < 100 && !/^[{[]+"/.test(word) && isSecret(word);
  const valueAt = /^p?setex$/.test(name) ? 3 : 2;
  return command.filter(
    (word, at) => at > 1 && !keys.includes(word) && holdsSecret(command[at === valueAt ? 1 : at - 1]),
  );
}

export const givesSecret = (command: Command) => !isScript(command) && command.slice(1, 3).some(isSecret);

export function describeCommand(command: Command): string {
  const secrets = secretsOf(command);
  const show = (word: string, at: number) => {
    if (secrets.includes(word)) return mask;
    const text = toUTF8(word.slice(0, 2000));
    if (at === 0 && isScript(command)) return showValue(text.replace(/\s+/g, " ").replace(/^(.{100}).+/, "$1…"));
    return /^[^\s\p{C}]+$/u.test(text) ? text : showValue(text);
  };
  return [command[0].toUpperCase(), ...command.slice(1, 40).map(show)].join(" ");
}

export function describeReply(frame: Frame, secret = false): string {
  const { type, text, items } = frame;
  if (items) {
    const shown = items
      .slice(0, 12)
      .map((item, at) => describeReply(item, secret || isSecret(items[at - 1]?.text ?? "")));
    return `[${shown.join(", ")}${items.length > shown.length ? ", …" : ""}]`;
  }
  if (text === null) return "null";
  if (isError(frame)) return `error: ${toUTF8(text)}`;
  if (type !== "$" && type !== "=") return text;
  return secret ? mask : showValue(toUTF8(text.slice(0, 2000)));
}
