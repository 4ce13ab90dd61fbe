// Numbers and times in words.

/** @type {(n: number) => string} */
const number = (n) => String(n).replace(/\B(?=(\d{3})+$)/g, ",");

/** @type {(n: number, noun: string) => string} */
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @type {(amount: number) => string} */
const dollars = (amount) => `$${amount.toFixed(2)}`;

/** Leaves out the parts that are missing. @type {(...parts: (string | false | null | undefined)[]) => string} */
const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/** The two largest units, as in `7h 59m`. @type {(seconds: number) => string} */
function duration(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  const minutes = Math.floor(whole / 60);
  /** @type {(large: string, rest: number, unit: string) => string} */
  const both = (large, rest, unit) => (rest ? `${large} ${rest}${unit}` : large);
  if (minutes >= 1440) return both(`${Math.floor(minutes / 1440)}d`, Math.floor(minutes / 60) % 24, "h");
  if (minutes >= 60) return both(`${Math.floor(minutes / 60)}h`, minutes % 60, "m");
  return minutes > 0 ? both(`${minutes}m`, whole % 60, "s") : `${whole}s`;
}

/** Like `duration`, but no finer than minutes, so that it does not flicker. @type {(seconds: number) => string} */
function roughly(seconds) {
  if (seconds < 60) return "under a minute";
  return seconds < 3599 ? `${Math.floor(seconds / 60)}m` : duration(Math.ceil(seconds));
}

/** @type {(stamp: string) => number} */
const secondsSince = (stamp) => (Date.now() - Date.parse(stamp)) / 1000;

/** @type {(stamp: string) => string} */
const ago = (stamp) => (secondsSince(stamp) < 60 ? "just now" : `${roughly(secondsSince(stamp))} ago`);

/** In the reader's time zone, as in `22:05`. @type {(milliseconds: number) => string} */
const clockTime = (milliseconds) => new Date(milliseconds).toTimeString().slice(0, 5);
