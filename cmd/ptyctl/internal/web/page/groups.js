// The config's plain keys, as the Settings view groups and names them.

/** @import {Look} from "./field.js" */

/** @type {Record<string, Record<string, Look>>} */
export const groups = {
  Limits: {
    max_sessions: { label: "Live sessions", help: "For each owner" },
    tail_lines: { label: "Lines in a tail", help: "Unless a model asks for more" },
    max_output_bytes: { label: "Output in a result", help: "Bytes that a model is given at once" },
    max_spill_bytes: { label: "Output kept in a file", help: "Bytes, for a one-shot command" },
    timeout: { label: "Timeout", help: "Of a one-shot command" },
    max_timeout: { label: "Longest timeout", help: "That a caller may ask for" },
    grace: { label: "Grace period", help: "Before processes are killed" },
    keep_transcripts: { label: "Keep transcripts", help: "After a session ends, such as 168h. Output can hold secrets", example: "off" },
    remote_daemon_keep: { label: "Keep remote sessions", help: "While a remote daemon has no link to this one" },
  },
  Notices: {
    notify_command: { label: "When a session asks", help: 'A command, such as ["notify-send", "ptyctl asks"]. It gets the event on stdin' },
  },
  "One-shot commands": {
    sandbox: { label: "Sandbox", choices: ["read-only", "workspace-write", "danger-full-access"] },
    allow_unconfined: { label: "Run unconfined", help: "Where the sandbox cannot be enforced", flag: true },
    allow_shell_choice: { label: "A model may choose the shell", flag: true },
    allow_background: { label: "Allow background jobs", flag: true },
  },
  Windows: {
    msys_root: { label: "MSYS2 root", help: "Such as C:\\msys64", example: "searched for" },
    msys_subsystem: { label: "MSYS2 subsystem", choices: ["UCRT64", "MINGW64", "MINGW32", "CLANG64", "CLANGARM64", "MSYS"] },
    wsl_distro: { label: "WSL distribution", example: "WSL’s default" },
    wsl_mount_root: { label: "WSL mount root", help: "Where WSL mounts Windows drives" },
  },
};
