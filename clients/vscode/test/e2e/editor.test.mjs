// One editor serves all topics, in this order. The first meets a machine without shelld, and the last a stopped daemon.

import "./topics/first-start.mjs";
import "./topics/tools.mjs";
import "./topics/confirmation.mjs";
import "./topics/requests.mjs";
import "./topics/moving-requests.mjs";
import "./topics/folders.mjs";
import "./topics/rows.mjs";
import "./topics/output.mjs";
import "./topics/terminals.mjs";
import "./topics/passwords.mjs";
import "./topics/changes.mjs";
import "./topics/walls.mjs";
import "./topics/settings.mjs";
import "./topics/daemon.mjs";
