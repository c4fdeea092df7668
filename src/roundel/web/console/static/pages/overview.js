// Charts of how runs have gone.
import { get } from "../lib/api.js";
import { compact, counted, day, dollars, duration, number, percent, sum, tokensOf } from "../lib/format.js";
import { useLoad } from "../lib/hooks.js";
import { html } from "../lib/ui.js";
import { Card, Empty, Loaded, Stats } from "../parts/basics.js";
import { Bars, Columns } from "../parts/chart.js";
import { LEVELS } from "../parts/levels.js";
import { stopOf } from "../parts/stops.js";
import { Table } from "../parts/table.js";

const BANDS = [
  [0, 0],
  [1, 1],
  [2, 2],
  [3, 3],
  [4, 5],
  [6, 10],
  [11, 24],
  [25, Infinity],
];

function Rounds({ rounds }) {
  const bars = BANDS.map(([low, high]) => {
    const value = sum(
      Object.keys(rounds)
        .filter((n) => low <= n && n <= high)
        .map((n) => rounds[n]),
    );
    const tick = low === high ? `${low}` : high === Infinity ? `${low}+` : `${low}–${high}`;
    return { tick, value, label: high === 1 ? "1 round" : `${tick} rounds`, words: counted(value, "turn") };
  });
  return html`
    <${Columns} label="Turns by their number of rounds" bars=${bars.slice(bars[0].value ? 0 : 1)} scale=${number} />
  `;
}

function Spend({ days }) {
  const isPriced = days.every((each) => each.usd !== null) && days.some((each) => Number(each.usd));
  const bars = days.map(({ day: date, tokens, usd }) => ({
    label: day(date),
    value: isPriced ? Number(usd) : tokens,
    words: `${number(tokens)} tokens${usd === null ? "" : `, ${dollars(usd)}`}`,
  }));
  const note = html`<span class="muted">${isPriced ? "In US dollars" : "In tokens, for want of a price"}</span>`;
  return html`
    <${Card} title="Spend a day" actions=${note}>
      <${Columns}
        label="Spend a day"
        bars=${bars}
        scale=${isPriced ? dollars : compact}
        ends=${[bars[0].label, "Today"]}
      />
    <//>
  `;
}

function Figures({ figures }) {
  const total = sum(Object.values(figures));
  if (!total) return null;
  const bars = Object.entries(figures)
    .filter(([, value]) => value)
    .map(([level, value]) => ({ label: LEVELS[level].title, tone: LEVELS[level].tone, value, words: number(value) }));
  const note = html`<span class="muted">${number(figures.matched)} of ${number(total)} checked</span>`;
  return html`<${Card} title="Figures in answers" actions=${note}><${Bars} bars=${bars} /><//>`;
}

function Charts({ charts: { stats, rounds, days, figures }, queued }) {
  if (!stats.turns)
    return html`<${Empty} icon="chart" title="Nothing has run yet">Charts appear here after the first message.<//>`;
  const stops = Object.entries(stats.stops).map(([stop, value]) => ({
    label: stopOf(stop).words,
    tone: stopOf(stop).tone,
    value,
    words: number(value),
  }));
  const tools = Object.entries(stats.tools).map(([name, tool]) => [
    html`<code>${name}</code>`,
    number(tool.calls),
    number(tool.errors),
    duration(tool.typical_seconds),
    duration(tool.longest_seconds),
  ]);
  const costs = (kind) => Object.entries(stats.cost[kind]).map(([name, usd]) => [name, dollars(usd)]);
  const totals = [
    ["Turns", number(stats.turns), `In the latest ${counted(stats.sessions, "session")}`],
    ["Answered", percent((stats.stops.answer ?? 0) / stats.turns), `${counted(queued, "message")} waiting now`],
    ["Typical rounds", stats.typical_rounds, `At most ${number(stats.deepest_rounds)}`],
    ["Tokens", compact(tokensOf(stats.usage)), `${compact(stats.usage.cached_tokens ?? 0)} cached`],
    [
      "Cost",
      dollars(stats.cost.usd),
      stats.cost.usd === null ? "A model has no known price" : counted(stats.usage.requests ?? 0, "request"),
    ],
  ];
  return html`
    <${Stats} stats=${totals} />
    <div class="pair">
      <${Card} title="Rounds a turn"><${Rounds} rounds=${rounds} /><//>
      <${Card} title="Why turns stopped"><${Bars} bars=${stops} /><//>
      <${Spend} days=${days} />
      <${Card} title="Cost">
        <${Table} label="Cost by model" head=${["Model", "Cost"]} figures=${[1]} rows=${costs("by_model")} />
        <${Table} label="Cost by agent" head=${["Agent", "Cost"]} figures=${[1]} rows=${costs("by_agent")} />
      <//>
      <${Figures} figures=${figures} />
    </div>
    ${
      tools.length > 0 &&
      html`
        <${Card} title="Tools">
          <${Table}
            label="Tools"
            head=${["Tool", "Calls", "Errors", "Typical", "Longest"]}
            figures=${[1, 2, 3, 4]}
            rows=${tools}
          />
        <//>
      `
    }
  `;
}

export const Overview = ({ now }) => html`
  <${Loaded} from=${useLoad(() => get("stats"))}>
    ${(charts) => html`<${Charts} charts=${charts} queued=${now.queued} />`}
  <//>
`;
