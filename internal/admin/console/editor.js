// The Tester's editor: a site's own file, byte for byte, and the draft of it.

const rowHeight = 22; // --row in the style sheet
const editor = {
  site: "",
  version: "",
  /** The live file, a character for each byte. */
  bytes: "",
  /** The same as the text area holds it. */
  text: "",
  isLatin1: false,
  /** The draft that Reset threw away. @type {string|null} */
  undo: null,
};

const draftKey = () => "caddy-robots draft " + editor.site;
const isEdited = () => $("draft").value !== editor.text;

/** @param {string} bytes */
const byteArray = (bytes) => Uint8Array.from(bytes, (c) => c.charCodeAt(0));

/** Shows a site's draft if it has one, or else its live file. @param {object} file as the API gives it */
function openFile(file) {
  const bytes = atob(file.own_base64);
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(byteArray(bytes));
  const isLatin1 = utf8(text) !== bytes;
  Object.assign(editor, { site: file.site, version: file.version, bytes, isLatin1, text: (isLatin1 ? bytes : text).replace(/\r\n?/g, "\n"), undo: null });
  const draft = JSON.parse(localStorage.getItem(draftKey()));
  $("draft").value = draft?.text ?? editor.text;
  say("file-note", [
    file.note,
    isLatin1 && "This file is not in UTF-8, so crawlers do not match its letters outside ASCII. It is shown and saved as Latin-1.",
    draft && draft.version !== file.version && "The live file has changed since this draft was written. Reset shows it.",
  ].filter(Boolean).join(" "));
  drawEditor();
}

/** @param {string} text @returns {string} a character for each byte */
const utf8 = (text) => text.replace(/[^\0-\x7f]+/g, (run) => Array.from(new TextEncoder().encode(run), (byte) => String.fromCharCode(byte)).join(""));

/** Returns the draft in the live file's encoding and line ends, a character for each byte. */
function draftBytes() {
  if (!isEdited()) return editor.bytes;
  const text = $("draft").value.replaceAll("\n", editor.bytes.match(/\r\n?|\n/)?.[0] ?? "\n");
  return editor.isLatin1 ? text.replace(/[^\0-\xff]+/g, utf8) : utf8(text);
}

function keepDraft() {
  if (!editor.site) return;
  if (isEdited()) localStorage.setItem(draftKey(), JSON.stringify({ text: $("draft").value, version: editor.version }));
  else localStorage.removeItem(draftKey());
}

function drawEditor() {
  const edited = isEdited();
  draw("state", edited ? "draft, not live" : "live");
  $("state").classList.toggle("advice", edited);
  if (edited) editor.undo = null;
  draw("reset", editor.undo === null ? "Reset" : "Undo reset");
  $("reset").disabled = !edited && editor.undo === null;
  drawNumbers();
}

/** Numbers only the lines in sight, since a file may have tens of thousands. */
function drawNumbers() {
  const { scrollTop, clientHeight, value } = $("draft");
  const first = Math.floor(scrollTop / rowHeight);
  const last = value.split("\n", first + Math.ceil(clientHeight / rowHeight) + 1).length;
  draw("numbers", Array.from({ length: last - first }, (_, i) => first + i + 1).join("\n"));
  $("numbers").style.top = `${first * rowHeight}px`;
  $("backdrop").style.translate = `0 ${-scrollTop}px`;
}

/** @param {number} line */
function scrollToLine(line) {
  const draft = $("draft");
  const top = (line - 1) * rowHeight;
  if (line && (top < draft.scrollTop || top > draft.scrollTop + draft.clientHeight - 2 * rowHeight)) draft.scrollTop = top - draft.clientHeight / 2;
}

/** @param {number} line */
function goToLine(line) {
  const start = $("draft").value.split("\n", Math.max(line - 1, 0)).reduce((sum, text) => sum + text.length + 1, 0);
  $("draft").setSelectionRange(start, start);
  $("draft").focus();
  scrollToLine(line);
}

$("draft").onscroll = drawNumbers;
$("reset").onclick = () => {
  [$("draft").value, editor.undo] = [editor.undo ?? editor.text, $("draft").value];
  $("draft").dispatchEvent(new Event("input"));
};
$("download").onclick = () => {
  const href = URL.createObjectURL(new Blob([byteArray(draftBytes())], { type: "text/plain" }));
  Object.assign(el("a"), { href, download: "robots.txt" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
};
// Not at each key, which would slow typing in a long file.
addEventListener("pagehide", keepDraft);
