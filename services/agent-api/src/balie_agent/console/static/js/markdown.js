// The little Markdown that is worth styling: tables, quotations, headings and bold words. The rest stays as it is.

import { h } from "./dom.js";

const BORDER = /(?<!\\)\|/;
const SHORT = 12; // such a cell stays on one line, so that a price is not broken in two
const cellsOf = (line) => line.trim().replace(/^\||(?<!\\)\|$/g, "").split(BORDER).map((cell) => cell.trim());
const isRule = (line = "") => line.includes("|") && cellsOf(line).every((cell) => /^:?-+:?$/.test(cell));
const bold = (text) => text.split(/\*\*(.+?)\*\*/).map((piece, index) => (index % 2 ? h("strong", piece) : piece));

/** The text as `{prose}` and `{rows}` blocks. A table starts at a line that has a rule under it. */
function blocksOf(text) {
  const blocks = [];
  text.split(/\r?\n/).forEach((line, index, lines) => {
    const last = blocks.at(-1);
    if (last?.rows && BORDER.test(line)) last.rows.push(line);
    else if (BORDER.test(line) && isRule(lines[index + 1])) blocks.push({ rows: [line] });
    else if (last && !last.rows) last.prose += `\n${line}`;
    else blocks.push({ prose: line });
  });
  return blocks;
}

function table([names, , ...rows]) {
  const content = (cell) => bold(cell.replaceAll("\\|", "|").replace(/<br\s*\/?>/gi, "\n"));
  const row = (tag, line) => h("tr", cellsOf(line).map((cell) => h(tag, { class: cell.length <= SHORT && "amount" }, content(cell))));
  return h("div.written-table", { tabindex: 0 }, h("table", h("thead", row("th", names)), h("tbody", rows.map((line) => row("td", line)))));
}

/** Draws the tables in a text, and leaves what is between them to `inline`. */
export function withTables(text, inline = (prose) => prose) {
  return blocksOf(text).map(({ rows, prose }) => (rows ? table(rows) : prose.trim() && h("p", inline(prose.trim()))));
}

/** What the bot wrote. */
export function formatted(text) {
  const headingsInBold = text.replace(/^#{1,6} (.+)/gm, (_, title) => `**${title.replaceAll("**", "")}**`);
  return headingsInBold.split(/((?:^>.*\n?)+)/m).map((part, index) => {
    return index % 2 ? h("blockquote", withTables(part.replace(/^> ?/gm, ""), bold)) : withTables(part, bold);
  });
}

/** For a one-line preview. */
export function plain(text) {
  const inLine = (rows) => rows.toSpliced(1, 1).map((row) => cellsOf(row).join(", ")).join("; ");
  return blocksOf(text.replace(/\*\*|^> ?/gm, "")).map(({ rows, prose }) => (rows ? inLine(rows) : prose)).join("\n");
}
