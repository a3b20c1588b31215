/** The contents of a channel or socket: the send events from `front` on. Plain data, so that it can be cloned. */
export interface Messages {
  sends: number[];
  front: number;
}

const slack = 1024;

/** A send with the op "return" gives a message back, to the front. */
export function put(messages: Messages, send: number, op: string): void {
  if (op === "return") messages.sends.splice(messages.front, 0, send);
  else messages.sends.push(send);
}

/** Takes the message that has so many ahead of it. */
export function take(messages: Messages, ahead: number): number | undefined {
  const { sends, front } = messages;
  if (front + ahead >= sends.length) return undefined;
  if (ahead > 0) return sends.splice(front + ahead, 1)[0];
  messages.front++;
  if (front > slack && front > sends.length / 2) Object.assign(messages, { sends: sends.slice(front + 1), front: 0 });
  return sends[front];
}
