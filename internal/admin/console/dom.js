// Text reaches the page only as text nodes, never as markup.

const verdicts = ["allowed", "disallowed", "throttled", "banned", "challenged"];

/** @param {string} id */
const $ = (id) => document.getElementById(id);

/**
 * @param {string} tag a name, with any classes after dots
 * @param {...(Node|string)} children
 */
function el(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  node.classList.add(...classes);
  node.append(...children);
  return node;
}

/** Shows a paragraph with this text, or hides it. @param {string} id @param {string} text */
function say(id, text) {
  $(id).textContent = printable(text);
  $(id).hidden = !text;
}

/** Spells out the characters that could hide or reorder text. @param {string} text */
function printable(text) {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Shows a path decoded, with its parts in order whatever their scripts' direction. @param {string} path */
function pathNode(path) {
  const decoded = path.replace(/(%[89a-f][0-9a-f])+/gi, (run) =>
    new TextDecoder().decode(Uint8Array.from(run.slice(1).split("%"), (hex) => parseInt(hex, 16))));
  // A fixed-width font pulls joined letters apart.
  return el("code", ...printable(decoded).split(/([/?&=*$]|: )/).map((part) => (/^[ -~]*$/.test(part) ? part : el("bdi.script", part))));
}

/** @param {number} n */
const count = (n) => n.toLocaleString("en");

/** @param {number} n */
function size(n) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(n, 1)) / 3));
  return `${(n / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** @param {string|number} time */
const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

/**
 * @template Row
 * @param {Row[]} rows
 * @param {string} whenEmpty
 * @param {[string, string, (row: Row) => Node|string][]} columns title, classes and cell
 */
function table(rows, whenEmpty, columns) {
  if (rows.length === 0) return el("p.empty", whenEmpty);
  const head = el("tr", ...columns.map(([title, classes]) => el("th" + classes, title)));
  const body = rows.map((row) => el("tr", ...columns.map(([, classes, cell]) => el("td" + classes, cell(row)))));
  return el("div.scroll", el("table", el("thead", head), el("tbody", ...body)));
}
