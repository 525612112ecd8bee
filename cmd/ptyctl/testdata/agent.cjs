// An agent that does real work through the MCP project's own TypeScript client.
// It sees only the text of each result, as a model would.
//
//   node agent.cjs TASK
//
// @ts-check
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { Client } = require('@modelcontextprotocol/sdk/client/index.js');
const { StdioClientTransport } = require('@modelcontextprotocol/sdk/client/stdio.js');
const { ElicitRequestSchema } = require('@modelcontextprotocol/sdk/types.js');

const client = new Client({ name: 'agent', version: '1' }, { capabilities: { elicitation: {} } });

/**
 * Calls a tool, and returns its text, which must match a pattern.
 * @param {string} name
 * @param {Record<string, unknown>} args
 * @param {RegExp} want
 * @returns {Promise<string>}
 */
async function call(name, args, want) {
  const result = await client.callTool({ name, arguments: args });
  const [{ text }] = /** @type {{text: string}[]} */ (result.content);
  assert.match(text, want);
  assert.ok(result.structuredContent);
  return text;
}

/** @type {Record<string, () => Promise<void>>} */
const tasks = {
  async list() {
    const { tools } = await client.listTools();
    const readOnly = new Map(tools.map((tool) => [tool.name, tool.annotations?.readOnlyHint ?? false]));
    const names = ['pty_open', 'pty_send', 'pty_tail', 'shell_open', 'shell', 'job_output', 'win_ls'];
    assert.deepEqual(names.map((name) => readOnly.get(name)), [false, false, true, false, false, true, undefined]);
  },

  async debug() {
    fs.writeFileSync('mean.py', 'def mean(xs):\n    n = len(xs) - 1\n    return sum(xs) / n\n\nprint(mean([4]))\n');
    const opened = await call('pty_open', { name: 'pdb', command: 'python3 -m pdb mean.py' }, /\[session pty-/);
    const waited = await call('pty_wait', { id: 'pdb' }, /\[waiting for input\]$/);
    assert.equal((opened + waited).split('(Pdb) \n').length, 2, 'the prompt comes once');
    await call('pty_send', { id: 'pdb', data: 'continue' }, /ZeroDivisionError[^]*return sum\(xs\) \/ n/);
    await call('pty_send', { id: 'pdb', data: 'p xs, n' }, /^\(\[4\], 0\)\n/);
    await call('pty_close', { id: 'pdb' }, /closed/);
    await call('shell', { command: 'sed "s/ - 1//" mean.py | python3' }, /^4\.0\n\[exit code: 0\]$/);
  },

  async password() {
    fs.writeFileSync('login.py', 'import getpass\nprint("welcome" if getpass.getpass() == "芝麻开门" else "denied")\n');
    await call('shell_open', { name: 'sh', preset: 'bash' }, /\[session pty-/);
    await call('pty_send', { id: 'sh', data: 'python3 login.py' }, /^Password: \n\[.*password\]\n\[waiting for input\]$/);
    await call('pty_send', { id: 'sh', data: '芝麻开门' }, /^\s*welcome\n\[exit code: 0\]$/);
    assert.doesNotMatch(await call('pty_tail', { id: 'sh', since: 0 }, /welcome/), /芝麻/);
  },

  async server() {
    fs.writeFileSync('hello.txt', 'hello');
    await call('pty_open', { name: 'web' }, /\[session pty-/);
    const data = 'python3 -m http.server --bind 127.0.0.1 0';
    const text = await call('pty_send', { id: 'web', data, until: 'port \\d+ ' }, /\[matched\]\n\[still running\]$/);
    const response = await fetch(`http://127.0.0.1:${text.match(/port (\d+)/)?.[1]}/hello.txt`);
    assert.equal(await response.text(), 'hello');
    await call('pty_wait', { id: 'web', until: 'GET /hello.txt.* 200' }, /\[matched\]/);
    await call('pty_send', { id: 'web', keys: ['C-c'] }, /\[exit code: 0\]$/);
  },

  async vim() {
    fs.writeFileSync('notes.txt', 'one\nthree\n');
    const opened = await call('pty_open', { name: 'vim', command: 'vim', args: ['--clean', 'notes.txt'] }, /\[session pty-/);
    const waited = await call('pty_wait', { id: 'vim' }, /\[waiting for input\]$/);
    assert.equal((opened + waited).split('one\nthree').length, 2, 'the screen comes once');
    await call('pty_send', { id: 'vim', data: 'o二', keys: ['Escape'] }, /\[waiting for input\]$/);
    await call('pty_screen', { id: 'vim' }, /^one\n二\nthree\n/);
    await call('pty_send', { id: 'vim', data: ':wq' }, /\[exit code: 0\]$/);
    assert.equal(fs.readFileSync('notes.txt', 'utf8'), 'one\n二\nthree\n');
  },

  async approval() {
    fs.writeFileSync('config.toml', 'sandbox = "read-only"\n');
    /** @type {('decline' | 'accept')[]} */
    const answers = ['decline', 'accept'];
    client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
      assert.match(params.message, /echo saved >> log/);
      return { action: answers.shift() ?? 'cancel', content: { allow: true } };
    });
    const args = { command: 'echo saved >> log', sandbox_permissions: 'danger-full-access', justification: 'to save it' };
    await call('shell', args, /^APPROVAL_DENIED/);
    await call('shell', args, /\[exit code: 0\]$/);
    assert.equal(fs.readFileSync('log', 'utf8'), 'saved\n');
  },

  // Starts processes that are hard to end, prints their ids, and waits to be killed.
  async linger() {
    const command = 'trap "" HUP TERM; echo pid=$$; exec sleep 300';
    await call('pty_open', { name: 'sh' }, /\[session pty-/);
    const session = await call('pty_send', { id: 'sh', data: command, until: 'pid=\\d+\\n' }, /matched/);
    const job = await call('shell', { command, timeoutMs: 1000, promote_on_timeout: true }, /still running/);
    const kept = await call('shell', { command: 'echo pid=$$', session: 'kept' }, /exit code: 0/);
    console.log([session, job, kept].map((text) => text.match(/pid=(\d+)/)?.[1]).join(' '));
    await call('pty_wait', { id: 'sh' }, /never/);
  },
};

/** @returns {Promise<void>} */
async function main() {
  // By default this client passes on no locale.
  const { LANG, ...env } = /** @type {Record<string, string>} */ (process.env);
  await client.connect(new StdioClientTransport({ command: 'ptyctl', args: ['mcp'], env }));
  try {
    await tasks[process.argv[2]]();
  } finally {
    await client.close();
  }
}

main();
