// A run that was saved as one file: the console's view, reading from the page in place of the API.
import { html, render } from "./lib/ui.js";
import { Logo } from "./parts/icons.js";
import { Journal } from "./parts/source.js";
import { Timeline } from "./run/timeline.js";

const { story: timeline, requests, sources } = JSON.parse(document.getElementById("data").textContent);

const journal = {
  async request(record) {
    const [place, count] = requests.rounds[record];
    return { ...requests.texts[place], messages: requests.texts[place].messages.slice(0, count) };
  },
  async source(stamp) {
    if (!sources[stamp]) throw new Error(`No tool issued ${stamp} in this session.`);
    return sources[stamp];
  },
  picture: async () => null,
};

render(
  html`
    <main class="page">
      <header class="page-head">
        <div>
          <h1>
            <${Logo} />
            Run
          </h1>
          <p class="lead mono">${timeline.session}</p>
        </div>
      </header>
      <${Journal.Provider} value=${journal}><${Timeline} timeline=${timeline} /><//>
    </main>
  `,
  document.body,
);
