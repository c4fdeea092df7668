// The notes on found and failed figures, which stand directly under the paragraph, table or item that has them.
import { html } from "../lib/ui.js";
import { LEVELS, Opinion, levelOf, whyFailed } from "./levels.js";

const LETTERS = "abcdefghjkmnpqrstuvwxyz"; // without those that look like digits
const BETWEEN = ", "; // the parts of a cell's label

/** a to z, then aa. Letters, so that a note's mark is not read as a part of its figure. */
export const letterOf = (n) =>
  (n < LETTERS.length ? "" : letterOf(Math.floor(n / LETTERS.length) - 1)) + LETTERS[n % LETTERS.length];

/** The headings that several cells of one source are all under. Each keeps at least its row and its column. */
function sharedHeadings(figures) {
  const [first] = figures;
  const isCell = ({ ok, stamp, row, label }) => ok && stamp === first.stamp && row && label.includes(BETWEEN + row);
  if (figures.length < 3 || !figures.every(isCell)) return "";
  const headingsOf = ({ label, row }) => label.slice(0, label.lastIndexOf(BETWEEN + row));
  return figures.every((figure) => headingsOf(figure) === headingsOf(first)) ? headingsOf(first) : "";
}

/** The source's own words for a number. With no stamp, it was worked out from other figures or is the question's. */
function Label({ figure: { stamp, found, label }, headings }) {
  if (!stamp) return label && html`<p>${label}</p>`;
  const amount = label.split(/\s/).includes(found) ? "" : found;
  return html`
    <p>
      <span class="muted">${stamp} has ${amount}${amount && label && " at "}</span>
      ${label && html`<q>${headings ? label.slice(headings.length + BETWEEN.length) : label}</q>`}
    </p>
  `;
}

/** Only figures with a `letter` have a note. Headings or a doubt that they all share are said once. */
export function Footnotes({ figures }) {
  const noted = [...new Map(figures.filter((each) => each.letter).map((each) => [each.letter, each])).values()];
  if (!noted.length) return null;
  const headings = sharedHeadings(noted);
  const why = (figure) => (figure.ok ? figure.doubt : `Failed: ${whyFailed(figure)}`);
  const isShared = noted.length > 1 && noted.every((figure) => figure.ok && figure.doubt === noted[0].doubt);
  const note = (figure) => html`
    <div class="footnote ${LEVELS[levelOf(figure)].tone}">
      <i class="letter">${figure.letter}</i>
      <b>${figure.text}</b>
      <div>
        ${figure.ok && html`<${Label} figure=${figure} headings=${headings} />`}
        ${!isShared && why(figure) && html`<p class="doubt">${why(figure)}</p>`}
        <${Opinion} figure=${figure} />
      </div>
    </div>
  `;
  return html`
    <div class="footnotes" role="note">
      ${headings && html`<p><span class="muted">All under </span><q>${headings}</q></p>`}
      ${noted.map(note)}
      ${isShared && noted[0].doubt && html`<p class="doubt">For each of these: ${noted[0].doubt}</p>`}
    </div>
  `;
}
