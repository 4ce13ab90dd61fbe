// A row's work: what it showed, and its diff by file, with the tests apart.

/** A file with more changed lines than this starts folded. */
const LONG_FILE = 400;
/** Once this many lines are unfolded, further files start folded. */
const LONG_DIFF = 1500;

/** @type {Record<NonNullable<FileDiff["left_out"]>, string>} */
const LEFT_OUT = { binary: "A binary file.", too_large: "Too large to show here." };

/**
 * One line of a hunk, or with the sign `@` its heading. `changed` is the part that differs from the line that it replaces.
 * @typedef {{sign: string, text: string, old?: number, new?: number, changed?: [number, number]}} Line
 */

/** @type {(file: FileDiff) => Line[]} */
const linesOf = cached((file) => {
  let [old, now] = [0, 0];
  /** @type {Line[]} */
  const lines = file.hunks.split("\n").filter(Boolean).map((line) => {
    const [sign, text] = [line[0], line.slice(1)];
    if (sign === "@") {
      [old, now] = (line.match(/^@@ -(\d+)\S* \+(\d+)/) ?? []).slice(1).map(Number);
      return { sign, text: line };
    }
    if (sign === "\\") return { sign: "@", text: text.trim() };
    return { sign, text, old: sign === "+" ? undefined : old++, new: sign === "-" ? undefined : now++ };
  });
  const signs = lines.map(({ sign }) => sign).join("");
  for (const { index, 1: removed, 2: added } of signs.matchAll(/(-+)(\+*)/g)) {
    if (removed.length !== added.length) continue;
    for (let at = index; at < index + removed.length; at++) markChange(lines[at], lines[at + removed.length]);
  }
  return lines;
});

/** Notes where two versions of a line differ, in whole words, if they have much in common. @type {(old: Line, now: Line) => void} */
function markChange(old, now) {
  const [before, after] = [old, now].map(({ text }) => text.match(/[\p{L}\p{N}_]+|[^]/gu) ?? []);
  const most = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < most && before[start] === after[start]) start++;
  while (start + end < most && before.at(-1 - end) === after.at(-1 - end)) end++;
  const [head, tail] = [before.slice(0, start), before.slice(before.length - end)].map((words) => words.join("").length);
  if (3 * (head + tail) < Math.max(old.text.length, now.text.length)) return;
  for (const line of [old, now]) line.changed = [head, line.text.length - tail];
}

/** @type {(line: Line) => HTMLElement} */
function diffLine({ sign, text, old, new: now, changed }) {
  if (sign === "@") return el("div", { class: "hunk" }, text);
  const words = changed ? [text.slice(0, changed[0]), el("mark", {}, text.slice(...changed)), text.slice(changed[1])] : [text];
  return el("div", { class: `line ${{ "+": "added", "-": "removed" }[sign] ?? ""}` },
    el("i", { "data-number": old }), el("i", { "data-number": now }), el("b", {}, sign), el("code", {}, ...words));
}

/** @type {(remark: Remark) => HTMLElement} */
const remarkBox = ({ doubt, why, allowed, output }) => el("div", { class: `doubt ${allowed ? "grey" : "amber"}` },
  el("p", {}, el("b", {}, doubt), allowed && " (allowed)", why && `: ${why}`), codeBlock(output));

/** Each remark follows the line that it is about, and the changes straight after that. One that names no line in view comes first. @type {(file: FileDiff) => Content[]} */
function fileBody(file) {
  const lines = linesOf(file);
  const after = groupBy(file.remarks, ({ line: named }) => {
    let at = lines.findIndex((line) => named && line[named.side] === named.number);
    while (at >= 0 && ["+", "-"].includes(lines[at + 1]?.sign)) at++;
    return at < 0 ? undefined : lines[at];
  });
  /** @type {(line: Line | undefined) => HTMLElement[]} */
  const remarksAt = (line) => (after.get(line) ?? []).map(remarkBox);
  const note = file.left_out ? LEFT_OUT[file.left_out] : !lines.length && "No line changed.";
  return [
    ...remarksAt(undefined),
    file.masked && el("p", { class: "empty small" }, "What looks like a secret or a home folder is masked here, though not in the terminal's diff."),
    note && el("p", { class: "empty small" }, note),
    ...lines.flatMap((line) => [diffLine(line), ...remarksAt(line)]),
  ];
}

/** @type {(added: number, removed: number) => HTMLElement} */
const lineCounts = (added, removed) => el("span", { class: "counts" },
  el("span", { class: "green" }, `+${number(added)}`), " ", el("span", { class: "red" }, `−${number(removed)}`));

/** @type {(work: Work, file: FileDiff, startsUnfolded: boolean) => HTMLElement} */
function fileItem(work, file, startsUnfolded) {
  const key = `${work.commit} ${file.path}`;
  const isUnfolded = state.unfolded.get(key) ?? startsUnfolded;
  state.unfolded.set(key, isUnfolded);
  const whyFolded = file.left_out?.replace("_", " ") ?? (!startsUnfolded && !isUnfolded && "long, so folded");
  return el("li", { class: "card file", "data-key": file.path },
    el("button", { "data-action": "fold", "data-fold": key, "aria-expanded": String(isUnfolded) },
      el("code", {}, file.old_path ? `${file.old_path} → ${file.path}` : file.path),
      file.remarks.length > 0 && pill("amber", count(file.remarks.length, "doubt")),
      file.change && pill("grey", file.change),
      whyFolded && pill("grey", whyFolded),
      file.added + file.removed > 0 && lineCounts(file.added, file.removed)),
    isUnfolded && el("div", { class: "lines" }, ...fileBody(file)));
}

/** The files that are unfolded at first. One with a doubt always is. @type {(work: Work) => Set<FileDiff>} */
const unfoldedAtFirst = cached((work) => {
  let room = LONG_DIFF;
  return new Set(work.files.filter((file) => {
    const size = file.added + file.removed;
    const fits = !file.left_out && size <= Math.min(room, LONG_FILE);
    if (fits) room -= size;
    return fits || file.remarks.length > 0;
  }));
});

/** @type {(work: Work, name: string, files: FileDiff[]) => Content} */
const fileGroup = (work, name, files) => part(name, files.length > 0 && el("ul", { class: "files" },
  ...paged(`${work.commit} ${name}`, files, 50, (file) => fileItem(work, file, unfoldedAtFirst(work).has(file)))));

/** @type {(work: Work) => Content[]} */
function workParts(work) {
  const { files, turned_green: tests } = work;
  /** @type {(side: "added" | "removed") => number} */
  const total = (side) => files.reduce((sum, file) => sum + file[side], 0);
  const byKind = groupBy(files, (file) => file.is_test);
  return [
    el("p", { class: "spread size", "data-key": "size" },
      el("b", {}, `${count(files.length + work.more_files, "file")} changed`), lineCounts(total("added"), total("removed")),
      el("span", { class: "id" }, work.commit.slice(0, 7))),
    part("Doubts", ...work.remarks.map(remarkBox)),
    part("Went from red to green", tests.length > 0 && el("ul", { class: "verdicts" },
      ...paged(`${work.commit} green`, tests, 8, (test) => verdict("green", "✓", el("code", {}, test))))),
    fileGroup(work, "Code", byKind.get(false) ?? []),
    fileGroup(work, "Tests", byKind.get(true) ?? []),
    work.more_files > 0 && el("p", { class: "small" }, `${count(work.more_files, "more file")} not shown.`),
  ];
}
