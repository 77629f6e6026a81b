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

/** Decodes the escapes that spell letters outside ASCII. @param {string} path */
const readable = (path) => path.replace(/%[cd][0-9a-f]%[89ab][0-9a-f]|%e[0-9a-f](%[89ab][0-9a-f]){2}|%f[0-4](%[89ab][0-9a-f]){3}/gi,
  (run) => new TextDecoder().decode(Uint8Array.from(run.slice(1).split("%"), (hex) => parseInt(hex, 16))));

/** Shows a path with its parts in order, whatever their scripts' direction. @param {string} path */
function pathNode(path) {
  // A fixed-width font pulls joined letters apart.
  return el("code", ...printable(readable(path)).split(/([/?&=*$]|: )/).map((part) => (/^[ -~]*$/.test(part) ? part : el("bdi.script", part))));
}

/** @param {string} text @param {string} [tone] a class, with its dot */
const badge = (text, tone = "") => el("span.badge" + tone, text);

/** @param {Node|string} label @param {string} key by which it keeps the focus when it is redrawn @param {(e: Event) => void} onclick */
function button(label, key, onclick) {
  const node = Object.assign(el("button", label), { type: "button", onclick });
  node.dataset.key = key;
  return node;
}

/** Replaces an element's content if that has changed, and keeps the focus in it. @param {string} id @param {...(Node|string)} children */
function draw(id, ...children) {
  const next = $(id).cloneNode();
  next.append(...children);
  if (next.isEqualNode($(id))) return;
  const focused = $(id).contains(document.activeElement) && document.activeElement.dataset.key;
  $(id).replaceChildren(...next.childNodes);
  if (focused) ($(id).querySelector(`[data-key="${CSS.escape(focused)}"]`) ?? Object.assign($(id), { tabIndex: -1 })).focus({ preventScroll: true });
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

/** @param {number} part @param {number} whole */
const percent = (part, whole) => `${whole ? +((100 * part) / whole).toFixed(1) : 0}%`;

/** @param {number} seconds */
function duration(seconds) {
  const [unit, name] = [[3600, "h"], [60, "min"], [1, "s"]].find(([length]) => seconds >= length) ?? [0.001, "ms"];
  return `${+(seconds / unit).toFixed(1)} ${name}`;
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {string} whenEmpty
 * @param {[string, string, (row: Row) => Node|string][]} columns title, classes and cell
 * @param {(row: Row) => Node|false} [below] what stands under a row
 */
function table(rows, whenEmpty, columns, below = () => false) {
  if (rows.length === 0) return el("p.empty", whenEmpty);
  const head = el("tr", ...columns.map(([title, classes]) => el("th" + classes, title)));
  const body = rows.flatMap((row) => {
    const line = el("tr", ...columns.map(([, classes, cell]) => el("td" + classes, cell(row))));
    const more = below(row);
    return more ? [line, el("tr", Object.assign(el("td.below", more), { colSpan: columns.length }))] : line;
  });
  return el("div.scroll", el("table", el("thead", head), el("tbody", ...body)));
}
