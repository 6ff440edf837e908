import { useEffect, useMemo } from "react";
import type { ActivityEntry, ActivityFilter, ActivityPage, Diagnosis } from "../api/generated";
import { useHub } from "../api/hooks";
import { type Hub, missedEvents } from "../api/hub";
import { pause } from "../api/pace";
import { Store, useStore } from "../api/store";

const PAGE = 500;
/** How many of the newest are read at a time. */
const LIVE_PAGE = 200;
/** What a live list keeps. Scrolling brings back the rest. */
const KEPT_LIVE = 2 * PAGE;
/** A busy hub changes the record many times a second. */
const BETWEEN_READS_MS = 250;
/** When a read replaces every row, more often than this is only a flicker. */
const BETWEEN_BURSTS_MS = 1000;

export type Listing = {
  /** Newest first. Null until first read. */
  entries: ActivityEntry[] | null;
  /** Whether there are older ones. */
  more: boolean;
  /** Whether the record has changed while the list was held still. */
  behind: boolean;
  problem: Diagnosis | null;
};

/** The newest entries that match a filter: live while the reader is at the top, and still while they are not. */
export class Ledger {
  readonly listing = new Store<Listing>({ entries: null, more: false, behind: false, problem: null });
  private lastId = 0;
  private following = true;
  private outdated = false;
  private wantsOlder = false;
  private reading = false;
  private inBurst = false;

  constructor(
    private readonly hub: Pick<Hub, "send">,
    private readonly filter: ActivityFilter,
  ) {}

  /** `wholly` is for when events were missed, or the hub is another. */
  outdate(wholly = false): void {
    if (wholly) this.lastId = Infinity;
    this.outdated = true;
    if (!this.following && !this.listing.get().behind) this.show({ behind: true });
    void this.work();
  }

  follow(following: boolean): void {
    this.following = following;
    void this.work();
  }

  readOlder(): void {
    this.wantsOlder = true;
    void this.work();
  }

  /** One read at a time, so that pages join in order. */
  private async work(): Promise<void> {
    if (this.reading) return;
    this.reading = true;
    while (this.wantsOlder || (this.outdated && this.following)) {
      const read = this.wantsOlder ? this.appendOlder() : this.prependNewer();
      await read.catch((problem: Diagnosis) => this.show({ entries: this.listing.get().entries ?? [], problem }));
      if (!this.wantsOlder) await pause(this.inBurst ? BETWEEN_BURSTS_MS : BETWEEN_READS_MS);
    }
    this.reading = false;
  }

  private async appendOlder(): Promise<void> {
    this.wantsOlder = false;
    const { entries, more } = this.listing.get();
    if (!entries || !more) return;
    const page = await this.read({ before: entries.at(-1)?.id, limit: PAGE });
    this.wantsOlder = false;
    this.show({ entries: entries.concat(page.entries), more: page.more });
  }

  private async prependNewer(): Promise<void> {
    this.outdated = false;
    const { entries, more } = this.listing.get();
    const after = entries && Number.isFinite(this.lastId) ? this.lastId : undefined;
    let page = await this.read({ after, limit: LIVE_PAGE });
    this.inBurst = after !== undefined && page.more;
    // A change that added nothing has deleted something, and it may have been anywhere.
    const startsOver = after === undefined || page.last_id <= after;
    if (startsOver && after !== undefined) page = await this.read({ limit: LIVE_PAGE });
    if (!this.following && entries) return this.outdate();
    this.lastId = page.last_id;
    const older = startsOver || page.more ? [] : (entries ?? []).filter(({ id }) => id >= page.first_id);
    const joined = page.entries.concat(older);
    this.show({
      entries: joined.slice(0, KEPT_LIVE),
      more: page.more || (!startsOver && more) || joined.length > KEPT_LIVE,
      behind: false,
      problem: page.problem,
    });
  }

  private read(range: { before?: number; after?: number; limit: number }): Promise<ActivityPage> {
    return this.hub.send("list_activity", { filter: this.filter, oldest_first: false, bodies: false, ...range });
  }

  private show(change: Partial<Listing>): void {
    this.listing.update((listing) => ({ ...listing, ...change }));
  }
}

/** `filter` must be the same object for as long as it means the same. */
export function useLedger(filter: ActivityFilter): [Listing, Ledger] {
  const hub = useHub();
  const ledger = useMemo(() => new Ledger(hub, filter), [hub, filter]);
  useEffect(() => {
    ledger.outdate();
    return hub.listen((events) => {
      if (events.some(missedEvents)) ledger.outdate(true);
      else if (events.some(({ type }) => type === "activity")) ledger.outdate();
    });
  }, [hub, ledger]);
  return [useStore(ledger.listing), ledger];
}
