// A statement that has been sent, and that Hocket may take back while it waits for a lock.
//
// PostgreSQL leaves two things to the operating system's scheduler: which of several waiters gets a row, and whose
// timer finds a deadlock. To decide both, a statement that is sent while another waits runs in a savepoint. If it
// then waits too, it can be cancelled and sent again, which to the application is a statement that arrived later.

import { setTimeout as sleep } from "node:timers/promises";
import { serialize } from "pg-protocol";
import type { Touch } from "../protocol.ts";
import type { Answer } from "./answer.ts";
import { type Channel, ownStep } from "./channel.ts";
import type { Step } from "./requests.ts";

interface Sending {
  readonly steps: readonly Step[];
  readonly awaited: readonly Step[];
  readonly touches: readonly Touch[];
  readonly done: (answer: Answer) => void;
}

const [save, undo, release] = ["savepoint hocket", "rollback to hocket", "release hocket"];
const queryCanceled = "57014";

export class Running {
  readonly touches: readonly Touch[];
  /** It can be taken back. */
  revocable: boolean;
  hasWaited = false;
  /** It was taken back, and sent again when another's lock was free. */
  wasResent = false;
  /** When it was first seen in its present wait, in real milliseconds. */
  waitingSince = 0;
  private readonly channel: Channel;
  private readonly sending: Sending;
  private readonly saved: boolean;
  private onAnswer: ((takenBack: boolean) => void) | undefined;
  private hastened = false;

  constructor(channel: Channel, sending: Sending, revocable: boolean) {
    this.channel = channel;
    this.sending = sending;
    this.touches = sending.touches;
    this.revocable = revocable;
    this.saved = revocable && channel.status === "T";
    if (this.saved) channel.run([save]);
    channel.send(sending.steps, (answer) => this.answered(answer), sending.awaited);
  }

  /** `cancel` says whether the server took the request to cancel. Gives false if the statement was not taken back. */
  async takeBack(cancel: () => Promise<boolean>): Promise<boolean> {
    const answered = new Promise<boolean>((resolve) => {
      this.onAnswer = resolve;
    });
    this.revocable = await cancel();
    const takenBack = this.revocable && (await Promise.race([answered, this.channel.whenClosed]));
    this.onAnswer = undefined;
    if (takenBack && this.saved) await this.channel.ask(undo);
    return takenBack === true;
  }

  sendAgain(): void {
    const named = this.sending.steps.filter((step) => step.type === "P" && step.name);
    const closings = named.map(({ name }) => ownStep(serialize.close({ type: "S", name })));
    this.waitingSince = 0;
    this.channel.send([...closings, ...this.sending.steps], (answer) => this.answered(answer));
  }

  /**
   * Sends it again so that it is the one to find the deadlock that it closes: at once if the role may set
   * deadlock_timeout, and otherwise after `othersLooked`, the real time by which the other waiters have looked in vain.
   */
  async sendAsVictim(othersLooked: number): Promise<void> {
    this.revocable = false;
    if (this.saved) {
      const { error } = await this.channel.ask("set local deadlock_timeout = '1ms'");
      this.hastened = !error;
      if (error) await this.channel.ask(undo);
    }
    if (!this.hastened) await sleep(Math.max(0, othersLooked - performance.now()));
    this.sendAgain();
  }

  private answered(answer: Answer): void {
    const takenBack = this.onAnswer !== undefined && answer.error?.code === queryCanceled;
    this.onAnswer?.(takenBack);
    if (takenBack) return;
    const { done } = this.sending;
    if (!this.saved || answer.error?.fatal) {
      done(answer);
    } else if (answer.error) {
      // Without the savepoint, the error would have failed the transaction around it, and freed its locks.
      this.channel.run([undo, release, "select 'hocket: the statement before this one failed'::int"], () =>
        done(answer),
      );
    } else {
      this.channel.run(this.hastened ? ["set local deadlock_timeout to default", release] : [release], () =>
        done(answer),
      );
    }
  }
}
