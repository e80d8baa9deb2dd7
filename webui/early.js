/** Asks for the ideas while the rest of the dashboard is still loading. */

import { refresh } from "./ideas/archive.js";

refresh();
