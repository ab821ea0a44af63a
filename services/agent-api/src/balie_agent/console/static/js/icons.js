// Line icons on a 24-unit grid.

import { svg } from "./dom.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18";
const PATHS = {
  inbox: "M3.5 13 6 5h12l2.5 8v6h-17zM3.5 13h5l1 2.5h5l1-2.5h5",
  approvals: "M12 3 5 6v6c0 4 3 7.5 7 9 4-1.5 7-5 7-9V6zM9 12l2.2 2.2L15 10",
  playground: "M4 5h16v11.5h-9L7 20v-3.5H4zM10.5 8.5v4.5l3.8-2.25z",
  runs: "M3 12h4l3-7 4 14 3-7h4",
  knowledge: "M12 6.5C10 5 7 4.5 3.5 5v13c3.5-.5 6.5 0 8.5 1.5 2-1.5 5-2 8.5-1.5V5C17 4.5 14 5 12 6.5v13",
  gaps: `${RING}M9.5 9.5a2.5 2.5 0 1 1 3.7 2.2c-.8.5-1.2 1-1.2 1.8M12 16.7v.1`,
  overview: "M4 4v16h16M8.5 16v-4M13 16V8M17.5 16v-6",
  team: "M9 5a3.2 3.2 0 1 0 0 6.4A3.2 3.2 0 0 0 9 5M3 19.5c0-3 2.5-5 6-5s6 2 6 5M16 5.5a3 3 0 0 1 0 5.5M18 15c2 .7 3 2.3 3 4.5",
  menu: "M4 7h16M4 12h16M4 17h16",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M15.5 15.5 20 20",
  back: "M14.5 5.5 8 12l6.5 6.5",
  check: "M5 12.5 9.5 17 19 7.5",
  checks: "M2 12.5 6.5 17 16 7.5M12 16.5l.5.5L22 7.5",
  clock: `${RING}M12 7.5V12l3 2`,
  alert: "M12 4 2.8 19.5h18.4zM12 10v4.5M12 17v.1",
  close: "M6 6l12 12M18 6 6 18",
  send: "M20.5 3.5 3.5 10.5l7 3 3 7zM10.5 13.5l10-10",
  lock: "M5.5 11h13v9h-13zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  bot: "M5 8.5h14V19H5zM12 8.5V5M10.5 4.5h3M9.3 12.5v2M14.7 12.5v2M2.5 12.5v3M21.5 12.5v3",
  star: "m12 3.5 2.6 5.5 6 .8-4.4 4.2 1.1 6-5.3-2.9L6.7 20l1.1-6-4.4-4.2 6-.8z",
  file: "M6 3.5h8l4.5 4.5v12.5H6zM13.5 3.5v5h5",
  upload: "M12 15V4M7.5 8.5 12 4l4.5 4.5M4.5 15v4.5h15V15",
  download: "M12 4v11M7.5 10.5 12 15l4.5-4.5M4.5 15v4.5h15V15",
  plus: "M12 5v14M5 12h14",
  bell: "M6 16.5V11a6 6 0 0 1 12 0v5.5l1.5 1.5h-15zM10.5 21h3",
  settings: "M4 7.5h9M17 7.5h3M4 16.5h3M11 16.5h9M15 5.5a2 2 0 1 0 0 4 2 2 0 0 0 0-4M9 14.5a2 2 0 1 0 0 4 2 2 0 0 0 0-4",
  tool: "M8.5 7 3.5 12l5 5M15.5 7l5 5-5 5",
  message: "M4 5h16v11.5h-9L7 20v-3.5H4z",
  pause: "M8.5 5.5v13M15.5 5.5v13",
};

export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}
