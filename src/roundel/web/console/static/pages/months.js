import { get } from "../lib/api.js";
import { day, monthName } from "../lib/format.js";
import { useLoad } from "../lib/hooks.js";
import { link } from "../lib/router.js";
import { html } from "../lib/ui.js";
import { Badge, Empty, Loaded, Page } from "../parts/basics.js";
import { Icon } from "../parts/icons.js";
import { Table } from "../parts/table.js";

export const accountOf = (month) => [month.account, month.currency].filter(Boolean).join(" · ");

export default function Months() {
  const start = html`
    <a class="button primary" href=${link("new-month")}>
      <${Icon} name="plus" />
      New reconciliation
    </a>
  `;
  const row = (month) => [
    html`<a class="title" href=${link("month", month.name)}>${monthName(month.as_of)}</a>`,
    accountOf(month) || month.name,
    day(month.as_of),
    month.preparers.join(", "),
    month.signed_by
      ? html`<${Badge} tone="good">Signed by ${month.signed_by}<//>`
      : html`<${Badge} tone="warn">Open<//>`,
  ];
  const unreadable = (month) => [month.name, month.problem, "", "", html`<${Badge} tone="warn">Cannot be read<//>`];
  const shown = (months) =>
    months.length
      ? html`
          <div class="card flush">
            <${Table}
              label="Reconciliations"
              head=${["Month", "Account", "As of", "Prepared by", "Status"]}
              rows=${months.map((month) => (month.problem ? unreadable(month) : row(month)))}
            />
          </div>
        `
      : html`
          <${Empty} icon="bank" title="No reconciliations yet">
            Start one with a bank statement and the cashbook for the same period.
          <//>
        `;
  return html`
    <${Page}
      title="Reconciliation"
      lead="A script matches, and a named person decides. Nothing here posts a journal."
      actions=${start}
    >
      <${Loaded} from=${useLoad(() => get("months"))}>${shown}<//>
    <//>
  `;
}
