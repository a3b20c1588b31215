// The gallery's races on real databases. The page has none, so it shows traces that were recorded on them.

import { recordedRaces } from "#collected";
import type { Example } from "./document.ts";

const fixEnding = "-fixed";

export interface Recording {
  race: Example;
  fixed: boolean;
  /** The name of the race's other recording. */
  other: string;
}

export function recordingNamed(name: string | null | undefined): Recording | undefined {
  const race = recordedRaces.find((race) => [race.name, race.name + fixEnding].includes(name ?? ""));
  if (!race) return undefined;
  const fixed = name !== race.name;
  return { race, fixed, other: fixed ? race.name : race.name + fixEnding };
}

export async function fetchRecording(name: string): Promise<File> {
  const { default: traces } = await import("#recordings");
  return new File([traces[name] ?? ""], name);
}
