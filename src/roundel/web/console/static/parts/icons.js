import { html } from "../lib/ui.js";

const CIRCLE = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";
const PATHS = {
  alert: `${CIRCLE}M12 7.5v5.5M12 16.4v.1`,
  attach: "M19 11.5l-7 7a4.6 4.6 0 0 1-6.5-6.5l7.5-7.5a3 3 0 0 1 4.3 4.3l-7.4 7.4a1.5 1.5 0 0 1-2.1-2.1l6.7-6.6",
  back: "M14.5 6l-6 6 6 6",
  bank: "M3.5 9.5L12 4l8.5 5.5zM6 12.5v4.5M12 12.5v4.5M18 12.5v4.5M4 20h16",
  chart: "M4 20h16M7 16.5v-5M12 16.5v-11M17 16.5v-8",
  chat: "M6 4.5h12a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2h-7l-4.5 3.5v-3.5H6a2 2 0 0 1-2-2v-8a2 2 0 0 1 2-2z",
  check: "M5 12.5l4.5 4.5L19 7.5",
  checked: "M12 3l7.5 3v5.5c0 4.5-3 7.8-7.5 9.5-4.5-1.7-7.5-5-7.5-9.5V6zM8.7 12l2.4 2.4 4.3-4.6",
  clock: `${CIRCLE}M12 7.5V12l3 2`,
  close: "M6 6l12 12M18 6L6 18",
  copy: "M9 9h11v11H9zM15 5.5V4H4v11h1.5",
  cut: "M4 7h16M4 12h3M10.5 12h3M17 12h3M4 17h9",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  file: "M13.5 3.5H6v17h12V8zM13.5 3.5V8H18M9 13h6M9 16.5h4",
  fork: "M7 4v16M17 4v3c0 5-10 3-10 9M14 6.5L17 3.5l3 3",
  inbox: "M4 13.5L6.5 5h11L20 13.5V19H4zM4 13.5h5a3 3 0 0 0 6 0h5",
  info: `${CIRCLE}M12 11v5.5M12 7.6v.1`,
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  list: "M9 6.5h11M9 12h11M9 17.5h11M4.5 6.5h.1M4.5 12h.1M4.5 17.5h.1",
  lock: "M5.5 11h13v9h-13zM8.5 11V7.5a3.5 3.5 0 0 1 7 0V11",
  loop: "M19.5 12a7.5 7.5 0 1 1-2.6-5.7M17.5 2.5v4h-4",
  menu: "M4 7h16M4 12h16M4 17h16",
  more: "M9.5 6l6 6-6 6",
  note: "M5 5h14v9l-5 5H5zM19 14h-5v5",
  people:
    "M9.5 5a3.2 3.2 0 1 0 0 6.4 3.2 3.2 0 0 0 0-6.4zM3.5 19.5a6 5.2 0 0 1 12 0M16 5.4a3.2 3.2 0 0 1 0 5.6M18 14.8a5.5 5.5 0 0 1 2.5 4.7",
  plus: "M12 5v14M5 12h14",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.3 15.3L20 20",
  send: "M12 19V5M6 11l6-6 6 6",
  stop: "M7 7h10v10H7z",
  tool: "M8.5 7.5L4 12l4.5 4.5M15.5 7.5L20 12l-4.5 4.5",
  trash: "M4.5 7h15M9.5 7V4h5v3M6.5 7l.8 13h9.4l.8-13",
  upload: "M12 16V4.5M7.5 9L12 4.5 16.5 9M5 20h14",
};

export const Icon = ({ name }) => html`
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name]} /></svg>
`;

export const Logo = () => html`
  <svg class="logo" viewBox="0 0 24 24" aria-hidden="true">
    <circle cx="12" cy="12" r="9.5" />
    <circle cx="12" cy="12" r="4" />
  </svg>
`;
