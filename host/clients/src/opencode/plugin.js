// Written by `hookhost init --client opencode`, which replaces it. It only carries OpenCode's hooks
// to hookhost and the answers back: the policy is in .claude/hookhost.toml.
import { spawn } from "node:child_process";

/** @type {{failClosed: boolean, timeoutsMs: Record<string, number>}} */
const SETTINGS = { failClosed: false, timeoutsMs: {} };

/**
 * @typedef {Record<string, any>} Fields
 * @typedef {{error?: string, args?: Fields, output?: string, context?: string, message?: string}} Answer
 */

/**
 * @param {Fields} payload
 * @param {number} timeout
 * @returns {Promise<Answer>}
 */
function run(payload, timeout) {
  return new Promise((resolve, reject) => {
    const child = spawn("hookhost", ["run", "--client", "opencode"], {
      cwd: payload.directory,
      stdio: ["pipe", "pipe", "ignore"],
      timeout,
    });
    /** @type {Buffer[]} */
    const chunks = [];
    child.stdout.on("data", (chunk) => chunks.push(chunk));
    child.on("error", reject);
    child.on("close", (status, signal) => {
      try {
        if (status !== 0) throw new Error(`it ended with ${signal ?? status}`);
        resolve(JSON.parse(Buffer.concat(chunks).toString() || "{}"));
      } catch (error) {
        reject(error);
      }
    });
    // The exit status reports a hookhost that has gone.
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
  });
}

/** @param {Fields} plugin */
export const Hookhost = async ({ client, directory }) => {
  /** @type {Map<string, {info: Fields, messages: Fields[], counted: Map<string, Fields>, sent: number, hasStarted: boolean}>} */
  const sessions = new Map();
  /** @type {Set<Promise<unknown>>} */
  const pending = new Set();

  /** @param {string} id */
  async function sessionOf(id) {
    const known = sessions.get(id);
    if (known) return known;
    const found = await client.session.get({ path: { id } }).catch(() => null);
    const info = found?.data ?? { id };
    const session = { info, messages: [], counted: new Map(), sent: 0, hasStarted: false };
    sessions.set(id, session);
    return session;
  }

  /**
   * @param {string} hook
   * @param {string} id
   * @param {Fields} fields
   * @returns {Promise<Answer>}
   */
  async function send(hook, id, fields) {
    const timeout = SETTINGS.timeoutsMs[hook];
    if (!timeout) return {};
    const payload = { hook, directory, session: (await sessionOf(id)).info, ...fields };
    const answer = await run(payload, timeout).catch((error) => {
      const blocks = SETTINGS.failClosed && hook === "tool.execute.before";
      return blocks ? { error: `hookhost could not check this call: ${error.message}` } : {};
    });
    const { message, error } = /** @type {Answer} */ (answer);
    if (message) client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});
    if (error) throw new Error(error);
    return answer;
  }

  /** @param {string} id */
  async function endTurn(id) {
    const [session, found] = await Promise.all([
      sessionOf(id),
      client.session.messages({ path: { id } }),
    ]);
    session.messages = found.data ?? [];
    const messages = session.messages.slice(session.sent);
    session.sent = session.messages.length;
    session.counted.clear();
    await send("session.idle", id, { messages });
  }

  /** @param {Fields} event */
  async function observe({ type, properties }) {
    if (type === "session.updated") {
      const session = sessions.get(properties.info.id);
      if (session) session.info = properties.info;
    } else if (type === "message.updated" && properties.info.tokens) {
      const { info } = properties;
      sessions.get(info.sessionID)?.counted.set(info.id, { info, parts: [] });
    } else if (type === "session.idle") {
      await endTurn(properties.sessionID);
    } else if (type === "message.part.updated" && properties.part.state?.status === "error") {
      await send(type, properties.sessionID, { input: properties });
    }
  }

  /** @type {Record<string, (input: Fields, output: Fields) => Promise<void>>} */
  const hooks = {
    "tool.execute.before": async (input, output) => {
      // A budget needs the tokens of the turn so far.
      const { counted } = await sessionOf(input.sessionID);
      const fields = { input, output, messages: [...counted.values()] };
      counted.clear();
      const { args } = await send("tool.execute.before", input.sessionID, fields);
      if (!args) return;
      // The client keeps the object that it passed, so a new one would be ignored.
      for (const key of Object.keys(output.args)) delete output.args[key];
      Object.assign(output.args, args);
    },

    "tool.execute.after": async (input, output) => {
      const answer = await send("tool.execute.after", input.sessionID, { input, output });
      if (answer.output && output.content) output.content = [{ type: "text", text: answer.output }];
      if (answer.output && !output.content) output.output = answer.output;
      if (answer.output && output.metadata?.output) output.metadata.output = answer.output;
      if (answer.context && output.content)
        output.content.push({ type: "text", text: answer.context });
      if (answer.context && !output.content) output.output += `\n\n${answer.context}`;
    },

    "command.execute.before": async (input, output) => {
      await send("command.execute.before", input.sessionID, { input, output });
    },

    "chat.message": async (input, output) => {
      const { sessionID } = input;
      const session = await sessionOf(sessionID);
      // The client's own event for a new session is not awaited, and a resumed one has none.
      const start = session.hasStarted ? {} : await send("session.created", sessionID, {});
      session.hasStarted = true;
      const prompt = await send("chat.message", sessionID, { input, output });
      const text = [start.context, prompt.context].filter(Boolean).join("\n");
      if (!text) return;
      const id = `${output.parts.at(-1)?.id ?? "prt_"}_hookhost`;
      output.parts.push({
        id,
        messageID: output.message.id,
        sessionID,
        type: "text",
        text,
        synthetic: true,
      });
    },

    // The client does not wait for this hook, so `dispose` does.
    event: async ({ event }) => {
      const work = observe(event).catch(() => {});
      pending.add(work);
      await work;
      pending.delete(work);
    },

    dispose: async () => {
      await Promise.all(pending);
      for (const [id, { messages }] of sessions) await send("dispose", id, { messages });
    },
  };
  return hooks;
};
