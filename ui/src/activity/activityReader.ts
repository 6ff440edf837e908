import { useEffect, useMemo } from "react";
import type { ActivityEntry, ActivityFilter, ActivityPage, Diagnosis, HubEvent } from "../api/generated";
import { useHub } from "../api/hooks";
import { type Hub, missedEvents } from "../api/hub";
import { pause } from "../api/pace";
import { Store, useStore } from "../api/store";

// Older entries are read in large pages, since scrolling is fast. Newer entries are read often, and so in small pages.
const OLDER_PAGE_SIZE = 500;
const NEWER_PAGE_SIZE = 200;
/** A list that follows new calls keeps this many entries. Scrolling down reads the others again. */
const MAX_LIVE_ENTRIES = 1000;
/** A busy hub changes the record many times a second, so reads are spaced out. */
const BETWEEN_READS_MS = 250;
/** In a burst each read replaces every row, and faster reads would only flicker. */
const BETWEEN_BURST_READS_MS = 1000;

export type Listing = {
  /** Newest first. Null until the first read. */
  entries: ActivityEntry[] | null;
  hasOlder: boolean;
  /** Whether the record has changed while the list was not following it. */
  isBehind: boolean;
  problem: Diagnosis | null;
};

/** Reads the newest entries that match a filter. The list follows new calls only while it is scrolled to the top. */
export class ActivityReader {
  readonly listing = new Store<Listing>({ entries: null, hasOlder: false, isBehind: false, problem: null });
  /** The newest id that the last read saw, or undefined if the next read must start over. */
  private lastId: number | undefined;
  private isFollowing = true;
  private wantsNewer = false;
  private wantsOlder = false;
  private isReading = false;
  /** Whether more calls came between the last two reads than one page holds. */
  private isInBurst = false;

  constructor(
    private readonly hub: Pick<Hub, "send">,
    private readonly filter: ActivityFilter,
  ) {}

  readNewer(): void {
    this.wantsNewer = true;
    if (!this.isFollowing && !this.listing.get().isBehind) this.show({ isBehind: true });
    void this.readWhatIsWanted();
  }

  readOlder(): void {
    this.wantsOlder = true;
    void this.readWhatIsWanted();
  }

  /** Replaces the whole list. That is needed after missed events, a rename, and when another hub has taken over. */
  startOver(): void {
    this.lastId = undefined;
    this.readNewer();
  }

  setFollowing(isFollowing: boolean): void {
    this.isFollowing = isFollowing;
    void this.readWhatIsWanted();
  }

  /** Only one read runs at a time, so that pages are joined in order. */
  private async readWhatIsWanted(): Promise<void> {
    if (this.isReading) return;
    this.isReading = true;
    while (this.wantsOlder || (this.wantsNewer && this.isFollowing)) {
      const read = this.wantsOlder ? this.appendOlder() : this.prependNewer();
      await read.catch((problem: Diagnosis) => this.show({ entries: this.listing.get().entries ?? [], problem }));
      if (!this.wantsOlder) await pause(this.isInBurst ? BETWEEN_BURST_READS_MS : BETWEEN_READS_MS);
    }
    this.isReading = false;
  }

  private async appendOlder(): Promise<void> {
    this.wantsOlder = false;
    const { entries, hasOlder } = this.listing.get();
    if (!entries || !hasOlder) return;
    const page = await this.read({ before: entries.at(-1)?.id, limit: OLDER_PAGE_SIZE });
    // This page also serves any request that came during the read.
    this.wantsOlder = false;
    this.show({ entries: entries.concat(page.entries), hasOlder: page.more });
  }

  private async prependNewer(): Promise<void> {
    this.wantsNewer = false;
    const { entries, hasOlder } = this.listing.get();
    const after = this.lastId;
    let page = await this.read({ after, limit: NEWER_PAGE_SIZE });
    this.isInBurst = after !== undefined && page.more;

    // A change that added no entry must have deleted some, and they may have been anywhere in the list.
    const wereEntriesDeleted = after !== undefined && page.last_id <= after;
    if (wereEntriesDeleted) page = await this.read({ limit: NEWER_PAGE_SIZE });

    // If the user has scrolled down during the read, the rows must not move.
    if (!this.isFollowing && entries) {
      this.readNewer();
      return;
    }

    this.lastId = page.last_id;
    const continuesList = after !== undefined && !wereEntriesDeleted && !page.more;
    const older = continuesList ? (entries ?? []).filter(({ id }) => id >= page.first_id) : [];
    const joined = page.entries.concat(older);
    this.show({
      entries: joined.slice(0, MAX_LIVE_ENTRIES),
      hasOlder: page.more || (continuesList && hasOlder) || joined.length > MAX_LIVE_ENTRIES,
      isBehind: false,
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

/** Whether calls that were read before this event may now be listed under another server's name. */
export function changesServerNames({ type }: HubEvent): boolean {
  return type === "server_renamed" || type === "server_removed" || type === "config_changed";
}

/** A new `filter` object starts a new list, so the caller must keep the object while the filter is unchanged. */
export function useActivityReader(filter: ActivityFilter): [Listing, ActivityReader] {
  const hub = useHub();
  const reader = useMemo(() => new ActivityReader(hub, filter), [hub, filter]);
  useEffect(() => {
    reader.readNewer();
    return hub.listen((events) => {
      if (events.some(missedEvents) || events.some(changesServerNames)) reader.startOver();
      else if (events.some(({ type }) => type === "activity")) reader.readNewer();
    });
  }, [hub, reader]);
  return [useStore(reader.listing), reader];
}
